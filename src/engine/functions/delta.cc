#include "engine/functions/delta.h"

#include "engine/delta/delta_log.h"
#include "engine/delta/export_log.h"
#include "engine/errors.h"
#include "engine/files/whole_files.h"
#include "engine/functions/lake_function.h"
#include "engine/outside/outside_import.h"
#include "engine/outside/outside_scan.h"
#include "engine/outside/versions.h"

namespace lochan::engine {
namespace {

constexpr const char* kZoneParameter = "partition_time_zone";
constexpr const char* kInPlaceWarning =
    "The files stay the Delta table's. Lochan's cleanup never deletes them, but another DuckLake "
    "writer's may, and Delta's VACUUM deletes those that only the lake still needs";

named_parameter_type_map_t DeltaParameters() {
  named_parameter_type_map_t named = VersionParameters(LogicalType::BIGINT);
  named[kZoneParameter] = LogicalType::VARCHAR;
  return named;
}

std::string ZoneAmong(const named_parameter_map_t& named) {
  const auto found = named.find(kZoneParameter);
  return found == named.end() || found->second.IsNull() ? kUtc : found->second.ToString();
}

unique_ptr<FunctionData> BindDeltaScan(ClientContext& context, TableFunctionBindInput& input,
                                       vector<LogicalType>& types, vector<string>& names) {
  if (input.inputs[0].IsNull())
    Fail(ErrorKind::kInvalid, "The path of a Delta table cannot be NULL");
  const std::string& path = StringValue::Get(input.inputs[0]);
  named_parameter_map_t& named = input.named_parameters;
  const auto load = [&] {
    DeltaLog log(context, path, ZoneAmong(named));
    return log.Load(log.Choose(named));
  };
  return BindOutsideScan(context, input, LocateFolder(*context.db, path), load, types, names);
}

void ImportDelta(Call& call) {
  DeltaLog log(call.context(), call.Text(1), ZoneAmong(call.named()));
  ImportSource source{log.Load(log.Choose(call.named())), ZoneAmong(call.named()), kInPlaceWarning};
  source.load = [&](int64_t version) -> std::shared_ptr<const OutsideTable> {
    return version >= log.oldest() && version <= log.latest() ? log.Load(version) : nullptr;
  };
  source.versions_after = [&](std::optional<int64_t> adopted) {
    std::vector<int64_t> versions;
    for (int64_t version = std::max(adopted.value_or(-1) + 1, log.oldest());
         version < source.wanted->facts().version; ++version)
      versions.push_back(version);
    return versions;
  };
  // VACUUM removes the files of versions that the log still has.
  std::unordered_map<std::string, bool> found;
  const auto is_there = [&](const std::string& path) {
    const auto [known, is_new] = found.try_emplace(path);
    if (is_new) known->second = OpenIfThere(call.context(), path) != nullptr;
    return known->second;
  };
  source.is_whole = [&](const OutsideTable& table) {
    return std::ranges::all_of(
        dynamic_cast<const DeltaTable&>(table).state().files, [&](const auto& file) {
          return is_there(file->path) && (!file->deletions || file->deletions->path.empty() ||
                                          is_there(file->deletions->path));
        });
  };
  source.describe = [&](int64_t version) -> std::optional<std::string> {
    const auto commit = log.Describe(version);
    if (!commit) return std::nullopt;
    return std::format("Delta version {} of {}{}{}", version, FormatInstant(commit->time),
                       commit->operation.empty() ? "" : ": ", commit->operation);
  };
  ImportOutsideTable(call, source);
}

void ExportDelta(Call& call) {
  LakeTransaction& transaction = call.transaction();
  const auto at = call.ChosenSnapshot();
  const auto table = RequireTable(transaction, call.NamedText("schema"), call.Text(0), at);
  if (!at) RequireCommitted(transaction, *table);
  const std::string name = std::format(
      "{}.{}", transaction.DefinitionsAt(at)->FindSchema(table->schema_id)->name, table->name);
  const DeltaExport done =
      ExportAsDelta(transaction, name, transaction.Read(table, at), call.Text(1));
  call.Emit({done.version, done.rows, done.files_linked, done.files_written, done.files_removed});
}

}  // namespace

TableFunction DeltaScanFunction() {
  TableFunction function = OutsideScanFunction("lochan_delta_scan", BindDeltaScan);
  function.named_parameters = DeltaParameters();
  return function;
}

std::vector<LakeFunction> DeltaFunctions() {
  const LogicalType text = LogicalType::VARCHAR;
  const LogicalType count = LogicalType::BIGINT;
  named_parameter_type_map_t of_export = Call::SnapshotParameters();
  of_export["schema"] = text;
  return {ImportFunction("lochan_import_delta", "delta_version", DeltaParameters(), ImportDelta),
          {.name = "lochan_export_delta",
           .arguments = {text, text},
           .named = of_export,
           .columns = {{"delta_version", count},
                       {"row_count", count},
                       {"files_linked", count},
                       {"files_written", count},
                       {"files_removed", count}},
           .run = ExportDelta,
           .runs_sql = true}};
}

}  // namespace lochan::engine
