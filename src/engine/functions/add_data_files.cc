#include "engine/adopt/add_files.h"
#include "engine/errors.h"
#include "engine/functions/lake_function.h"

namespace lochan::engine {
namespace {

std::vector<std::string> PatternsIn(const Value& argument) {
  const bool is_list = !argument.IsNull() && argument.type().id() == LogicalTypeId::LIST;
  std::vector<std::string> patterns;
  for (const Value& pattern :
       is_list ? ListValue::GetChildren(argument) : vector<Value>{argument}) {
    if (pattern.IsNull() || pattern.type().id() != LogicalTypeId::VARCHAR) {
      Fail(ErrorKind::kInvalid, "{} is not a path. Give a path, a glob, or a list of them",
           pattern.ToString());
    }
    patterns.push_back(StringValue::Get(pattern));
  }
  return patterns;
}

void AddNamedFiles(Call& call) {
  const auto table = RequireTable(call.transaction(), call.NamedText("schema"), call.Text(0));
  AddDataFiles(
      call.transaction(), table, PatternsIn(call.Argument(1)),
      {.allow_missing = call.Flag("allow_missing"),
       .ignore_extra_columns = call.Flag("ignore_extra_columns"),
       .hive_partitioning = !call.Named("hive_partitioning") || call.Flag("hive_partitioning")});
}

}  // namespace

std::vector<LakeFunction> AddFileFunctions() {
  return {{.name = "ducklake_add_data_files",
           .arguments = {LogicalType::VARCHAR, LogicalType::ANY},
           .named = {{"schema", LogicalType::VARCHAR},
                     {"allow_missing", LogicalType::BOOLEAN},
                     {"ignore_extra_columns", LogicalType::BOOLEAN},
                     {"hive_partitioning", LogicalType::BOOLEAN}},
           .columns = {{"filename", LogicalType::VARCHAR}},
           .run = AddNamedFiles,
           .writes = true}};
}

}  // namespace lochan::engine
