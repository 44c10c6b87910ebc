#include "core/partitioning.h"
#include "core/text.h"
#include "engine/errors.h"
#include "engine/functions/lake_function.h"
#include "engine/upkeep/compact.h"
#include "engine/upkeep/flush.h"
#include "engine/write/partition_keys.h"

namespace lochan::engine {
namespace {

using SharedTable = std::shared_ptr<const Table>;

// Those in the schema, or else in the lake, that have not opted out.
std::vector<SharedTable> TablesForUpkeep(Call& call,
                                         const std::optional<std::string>& schema_name) {
  const auto schema = schema_name ? RequireSchema(call.transaction(), *schema_name) : nullptr;
  const Options options = call.transaction().options();
  const auto definitions = call.transaction().definitions();
  std::vector<SharedTable> tables;
  for (const auto& [id, table] : definitions->tables()) {
    if ((!schema || schema->id == table->schema_id) &&
        options.Find("auto_compact", table->schema_id, id) != "false")
      tables.push_back(table);
  }
  return tables;
}

// Works on the named table, or else on all. Then one that fails does not stop the others: outside
// a user's transaction their work is committed before the failures are reported.
void ForEachTable(Call& call, const std::optional<std::string>& schema,
                  const std::optional<std::string>& name,
                  const std::function<void(const SharedTable&)>& work) {
  if (name) return work(RequireTable(call.transaction(), schema, *name));
  std::vector<std::string> failures;
  ErrorKind kind = ErrorKind::kConflict;
  for (const SharedTable& table : TablesForUpkeep(call, schema)) {
    try {
      work(table);
    } catch (const std::exception& error) {
      const ExceptionType type = ErrorData(error).Type();
      if (type == ExceptionType::INTERRUPT || type == ExceptionType::INTERNAL ||
          !call.context().transaction.IsAutoCommit())
        throw;
      if (type != ExceptionType::TRANSACTION) kind = ErrorKind::kUnavailable;
      failures.push_back(std::format("\"{}\": {}", table->name, MessageOf(error)));
    }
  }
  if (failures.empty()) return;
  call.transaction().Commit();
  Fail(kind, "The upkeep of every other table is done, but it failed for {}", Join(failures, "; "));
}

void EmitFor(Call& call, const Table& table, vector<Value> rest) {
  rest.insert(rest.begin(),
              {call.transaction().definitions()->FindSchema(table.schema_id)->name, table.name});
  call.Emit(rest);
}

// `partition => {year: 2024, region: 'north'}` names some or all keys as a file's path does.
std::function<bool(const DataFile&)> PartitionFilter(const Call& call, const Table& table) {
  const auto given = call.Named("partition");
  if (!given) return [](const DataFile&) { return true; };
  if (given->type().id() != LogicalTypeId::STRUCT || call.argument_count() == 0 ||
      !table.partitioning) {
    Fail(ErrorKind::kInvalid,
         "`partition` needs a partitioned table's name, and a struct of its keys, as in {{year: "
         "2024}}");
  }
  const std::vector<std::string> names = PartitionNames(table);
  std::map<size_t, std::optional<std::string>> wanted;
  for (size_t i = 0; const Value& value : StructValue::GetChildren(*given)) {
    const std::string& name = StructType::GetChildName(given->type(), i++);
    const auto key =
        static_cast<size_t>(std::ranges::find(names, FoldCase(name), FoldCase) - names.begin());
    if (key == names.size())
      Fail(ErrorKind::kInvalid, "\"{}\" has no partition key \"{}\". Its keys are {}", table.name,
           name, Join(names, ", "));
    wanted[key];
    if (!value.IsNull())
      wanted[key] =
          value.CastAs(call.context(), PartitionKeyType(table, table.partitioning->keys[key]))
              .ToString();
  }
  return [wanted, id = table.partitioning->id](const DataFile& file) {
    return file.partition_id == id && std::ranges::all_of(wanted, [&](const auto& entry) {
             return entry.first < file.partition_values.size() &&
                    file.partition_values[entry.first] == entry.second;
           });
  };
}

void CompactTables(Call& call,
                   const std::function<std::vector<Compacted>(const CompactionScope&)>& compact) {
  const auto name = call.argument_count() > 0 ? std::optional(call.Text(0)) : std::nullopt;
  ForEachTable(call, call.NamedText("schema"), name, [&](const SharedTable& table) {
    for (const Compacted& done :
         compact({table, PartitionFilter(call, *table), call.Flag("dry_run")})) {
      EmitFor(call, *table, {done.files_read, done.files_written});
    }
  });
}

std::optional<int64_t> NamedLimit(const Call& call, const char* name, int64_t least) {
  if (!call.Has(name)) return std::nullopt;
  const auto value = call.Named(name);
  if (!value) Fail(ErrorKind::kInvalid, "The {} option must be a non-null integer", name);
  const auto limit = static_cast<int64_t>(std::min<uint64_t>(UBigIntValue::Get(*value), INT64_MAX));
  if (limit < least) Fail(ErrorKind::kInvalid, "The {} option must be greater than zero.", name);
  return limit;
}

void MergeTables(Call& call) {
  const MergeLimits limits{NamedLimit(call, "min_file_size", 0).value_or(0),
                           NamedLimit(call, "max_file_size", 1),
                           NamedLimit(call, "max_compacted_files", 1)};
  if (limits.file_bytes_below && limits.least_file_bytes >= *limits.file_bytes_below) {
    Fail(ErrorKind::kInvalid, "min_file_size must be less than max_file_size");
  }
  CompactTables(call, [&](const CompactionScope& scope) {
    return MergeFiles(call.transaction(), scope, limits);
  });
}

void RewriteDeletedFiles(Call& call) {
  const auto given = call.Named("delete_threshold");
  if (given && !(DoubleValue::Get(*given) >= 0 && DoubleValue::Get(*given) <= 1)) {
    Fail(ErrorKind::kInvalid, "The delete_threshold option must be between 0 and 1");
  }
  const Options options = call.transaction().options();
  CompactTables(call, [&](const CompactionScope& scope) {
    const Value stored(
        options.Find("rewrite_delete_threshold", scope.table->schema_id, scope.table->id)
            .value_or("0.95"));
    return RewriteFiles(call.transaction(), scope, given.value_or(stored).GetValue<double>());
  });
}

void RewriteAllFiles(Call& call) {
  CompactTables(call, [&](const CompactionScope& scope) {
    return RewriteFiles(call.transaction(), scope, std::nullopt);
  });
}

void FlushTables(Call& call) {
  ForEachTable(call, call.NamedText("schema_name"), call.NamedText("table_name"),
               [&](const SharedTable& table) {
                 const int64_t rows = FlushInlined(call.transaction(), table, call.Flag("dry_run"));
                 if (rows > 0) EmitFor(call, *table, {rows});
               });
}

}  // namespace

std::vector<LakeFunction> CompactionFunctions() {
  const LogicalType text = LogicalType::VARCHAR;
  const auto compaction = [&](const char* name, void (*run)(Call&),
                              named_parameter_type_map_t named) {
    named.insert(
        {{"schema", text}, {"partition", LogicalType::ANY}, {"dry_run", LogicalType::BOOLEAN}});
    return LakeFunction{.name = name,
                        .arguments = {text},
                        .optional_arguments = 1,
                        .named = std::move(named),
                        .columns = {{"schema_name", text},
                                    {"table_name", text},
                                    {"files_processed", LogicalType::BIGINT},
                                    {"files_created", LogicalType::BIGINT}},
                        .run = run,
                        .writes = true};
  };
  LakeFunction rewrite_table = compaction("lochan_rewrite_table", RewriteAllFiles, {});
  rewrite_table.optional_arguments = 0;
  return {
      compaction("ducklake_merge_adjacent_files", MergeTables,
                 {{"min_file_size", LogicalType::UBIGINT},
                  {"max_file_size", LogicalType::UBIGINT},
                  {"max_compacted_files", LogicalType::UBIGINT}}),
      compaction("ducklake_rewrite_data_files", RewriteDeletedFiles,
                 {{"delete_threshold", LogicalType::DOUBLE}}),
      rewrite_table,
      {.name = "ducklake_flush_inlined_data",
       .named = {{"schema_name", text}, {"table_name", text}, {"dry_run", LogicalType::BOOLEAN}},
       .columns = {{"schema_name", text},
                   {"table_name", text},
                   {"rows_flushed", LogicalType::HUGEINT}},
       .run = FlushTables,
       .writes = true},
  };
}

}  // namespace lochan::engine
