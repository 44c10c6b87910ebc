#include "core/text.h"
#include "engine/attach/request.h"
#include "engine/errors.h"
#include "engine/functions/lake_function.h"
#include "engine/steward/table_text.h"

namespace lochan::engine {
namespace {

void AppendFileColumns(const Call& call, const Table& table, const StoredFile& file,
                       vector<Value>& row) {
  const bool shows_key = !call.transaction().caller();
  row.insert(row.end(),
             {file.path.Under(table.folder), file.size_bytes, ValueOrNull(file.footer_bytes),
              file.encryption_key && shows_key
                  ? Value::BLOB_RAW(Blob::FromBase64(string_t(*file.encryption_key)))
                  : Value()});
}

void ListTableFiles(Call& call) {
  const auto version = call.Named("snapshot_version");
  const auto time = call.Named("snapshot_time");
  if (version && time)
    Fail(ErrorKind::kInvalid, "Either snapshot_version OR snapshot_time may be given, not both");
  std::optional<Snapshot> at;
  if (version) at = call.transaction().Resolve(VersionFrom(*version));
  if (time) at = call.transaction().Resolve(InstantFrom(call.context(), *time));
  const auto table = RequireTable(call.transaction(), call.NamedText("schema"), call.Text(0), at);
  RequireAllRows(call.transaction(), *table);
  for (const auto& file : call.transaction().Read(table, at).contents.files) {
    vector<Value> row;
    AppendFileColumns(call, *table, file->data, row);
    const size_t width = row.size();
    if (file->delete_file) AppendFileColumns(call, *table, *file->delete_file, row);
    row.resize(2 * width);
    call.Emit(row);
  }
}

// NULL for a file that is older than the partitioning.
Value PartitionOf(const DataFile& file, const Table& table, std::vector<std::string> keys) {
  if (!table.partitioning || file.partition_id != table.partitioning->id ||
      file.partition_values.size() != keys.size())
    return Value(LogicalType::VARCHAR);
  for (size_t i = 0; const auto& value : file.partition_values)
    keys[i++] += value ? " = " + Quote(*value, '\'') : " IS NULL";
  return Join(keys, ", ");
}

void ListDataFiles(Call& call) {
  const auto at = call.ChosenSnapshot();
  const auto table = RequireTable(call.transaction(), call.NamedText("schema"), call.Text(0), at);
  RequireAllRows(call.transaction(), *table);
  const TableState state = call.transaction().Read(table, at);
  const std::vector<std::string> keys = PartitionKeyTexts(*table);
  for (const auto& file : state.contents.files) {
    const DataFile& data = file->data;
    const int64_t deleted = std::ssize(file->inlined_deletions) +
                            (file->delete_file ? file->delete_file->record_count : 0);
    call.Emit({WithoutCredentials(data.path.Under(table->folder)), PartitionOf(data, *table, keys),
               data.record_count, IsCountable(*file, state.snapshot) ? Value(deleted) : Value(),
               data.size_bytes, data.begin_snapshot ? Value(data.begin_snapshot->value) : Value()});
  }
}

void DescribeTables(Call& call) {
  const auto definitions = call.transaction().definitions();
  for (const auto& [id, table] : definitions->tables()) {
    if (id.IsProvisional() || !call.transaction().ReadingReach(*table).is_whole) continue;
    const TableState state = call.transaction().Read(table, call.transaction().snapshot());
    const FileEntries& files = state.contents.files;
    int64_t bytes = 0;
    int64_t delete_files = 0;
    int64_t delete_bytes = 0;
    for (const auto& file : files) {
      bytes += file->data.size_bytes;
      if (!file->delete_file) continue;
      ++delete_files;
      delete_bytes += file->delete_file->size_bytes;
    }
    call.Emit({table->name, table->schema_id.value, id.value, table->uuid, std::ssize(files), bytes,
               delete_files, delete_bytes});
  }
}

}  // namespace

std::vector<LakeFunction> FileFunctions() {
  const LogicalType text = LogicalType::VARCHAR;
  const LogicalType count = LogicalType::BIGINT;
  const LogicalType size = LogicalType::UBIGINT;
  named_parameter_type_map_t at = Call::SnapshotParameters();
  at["schema"] = text;
  return {
      {.name = "lochan_data_files",
       .arguments = {text},
       .named = at,
       .columns = {{"path", text},
                   {"partition", text},
                   {"stored_rows", count},
                   {"deleted_rows", count},
                   {"size_bytes", count},
                   {"snapshot_id", count}},
       .run = ListDataFiles},
      {.name = "ducklake_list_files",
       .arguments = {text},
       .named = {{"schema", text},
                 {"snapshot_version", count},
                 {"snapshot_time", LogicalType::TIMESTAMP_TZ}},
       .columns = {{"data_file", text},
                   {"data_file_size_bytes", size},
                   {"data_file_footer_size", size},
                   {"data_file_encryption_key", LogicalType::BLOB},
                   {"delete_file", text},
                   {"delete_file_size_bytes", size},
                   {"delete_file_footer_size", size},
                   {"delete_file_encryption_key", LogicalType::BLOB}},
       .run = ListTableFiles},
      {.name = "ducklake_table_info",
       .columns = {{"table_name", text},
                   {"schema_id", count},
                   {"table_id", count},
                   {"table_uuid", LogicalType::UUID},
                   {"file_count", count},
                   {"file_size_bytes", count},
                   {"delete_file_count", count},
                   {"delete_file_size_bytes", count}},
       .run = DescribeTables},
  };
}

}  // namespace lochan::engine
