#include "catalog/migration/old_rows.h"

#include <algorithm>

#include "catalog/read/visibility.h"
#include "catalog/row_reader.h"
#include "core/text.h"

namespace lochan {
namespace {

// The last snapshot of "partial_max:SNAPSHOT", or of "SNAPSHOT:ROWS|SNAPSHOT:ROWS".
std::optional<int64_t> LastSnapshotOf(std::string_view partial_file_info) {
  constexpr std::string_view kMax = "partial_max:";
  if (partial_file_info.starts_with(kMax))
    return ParseInteger(partial_file_info.substr(kMax.size()));
  std::optional<int64_t> last;
  for (std::string_view part : SplitOutsideQuotes(partial_file_info, '|')) {
    const auto snapshot = ParseInteger(part.substr(0, part.find(':')));
    if (!snapshot) return std::nullopt;
    last = std::max(last, snapshot);
  }
  return last;
}

class RowConverter {
 public:
  RowConverter(Session& session, const OldCatalog& old, std::string_view prefix)
      : session_(session), old_(old), prefix_(prefix) {}

  Statements Convert() && {
    // Before 0.2, every file lay directly under the data path.
    FillIfNew("ducklake_schema", "path", "path = '', path_is_relative = ?", {true});
    FillIfNew("ducklake_table", "path", "path = '', path_is_relative = ?", {true});
    FillIfNew("ducklake_name_mapping", "is_partition", "is_partition = ?", {false});
    FillIfNew("ducklake_column", "default_value_type",
              "default_value_type = 'literal', default_value_dialect = 'duckdb'", {});
    if (old_.version == "0.1") NamePartitionColumnsById();
    if (Had("ducklake_data_file", kPartialFileInfo)) ConvertPartialFiles();
    if (!Had("ducklake_schema_versions", "schema_version")) ListSchemaVersions();
    GiveSchemaVersionsToTables();
    Add(std::format(R"(UPDATE {} SET "value" = ? WHERE "key" = 'version')",
                    New("ducklake_metadata")),
        {kFormatVersion});
    return std::move(statements_);
  }

 private:
  bool Had(const std::string& table, const std::string& column) const {
    const auto found = old_.shape.find(table);
    return found != old_.shape.end() && found->second.contains(column);
  }

  std::string New(std::string_view table) const { return std::format("@{}{}", prefix_, table); }

  void Add(std::string sql, Cells parameters = {}) {
    statements_.push_back({std::move(sql), std::move(parameters)});
  }

  void FillIfNew(const std::string& table, const std::string& column, std::string_view assignments,
                 Cells parameters) {
    if (!Had(table, column))
      Add(std::format("UPDATE {} SET {}", New(table), assignments), std::move(parameters));
  }

  // Version 0.1 gave a column's position among those of its table at the time.
  void NamePartitionColumnsById() {
    const Rows keys = session_.Run(
        {{"SELECT i.partition_id, i.table_id, i.begin_snapshot, c.partition_key_index, c.column_id "
          "FROM @ducklake_partition_info i JOIN @ducklake_partition_column c "
          "ON c.partition_id = i.partition_id AND c.table_id = i.table_id"}})[0];
    for (const Cells& cells : keys) {
      RowReader key(cells, "ducklake_partition_column");
      const auto partition = key.Get<ObjectId>();
      const auto table = key.Get<ObjectId>();
      const Rows columns = session_.Run({SelectVisible(
          "column_id", "@ducklake_column", key.Get<SnapshotId>(),
          "AND table_id = ? AND parent_column IS NULL ORDER BY column_order", {table})})[0];
      const int64_t index = key.Integer();
      const int64_t position = key.Integer();
      if (position < 0 || position >= std::ssize(columns)) {
        throw Error(ErrorKind::kCorrupt,
                    "The catalog is damaged: table {} is partitioned by a column that it lacks. "
                    "Restore the catalog from a backup",
                    table.value);
      }
      Add(std::format("UPDATE {} SET column_id = ? "
                      "WHERE partition_id = ? AND table_id = ? AND partition_key_index = ?",
                      New("ducklake_partition_column")),
          {columns[position][0], partition, table, index});
    }
  }

  void ConvertPartialFiles() {
    const Rows files = session_.Run(
        {{std::format("SELECT data_file_id, {0} FROM @ducklake_data_file WHERE {0} <> ''",
                      kPartialFileInfo)}})[0];
    for (const Cells& cells : files) {
      RowReader file(cells, "ducklake_data_file");
      const auto id = file.Get<FileId>();
      const auto last = LastSnapshotOf(file.Text());
      if (!last) {
        throw Error(ErrorKind::kCorrupt,
                    "The catalog is damaged: the {} of data file {} is malformed. Restore the "
                    "catalog from a backup",
                    kPartialFileInfo, id.value);
      }
      Add(std::format("UPDATE {} SET partial_max = ? WHERE data_file_id = ?",
                      New("ducklake_data_file")),
          {last, id});
    }
  }

  void ListSchemaVersions() {
    Add(
        std::format("INSERT INTO {}(begin_snapshot, schema_version) "
                    "SELECT min(snapshot_id), schema_version FROM {} GROUP BY schema_version",
                    New("ducklake_schema_versions"), New("ducklake_snapshot")));
  }

  // Versions were once the whole lake's. Each becomes one of every table that existed then.
  void GiveSchemaVersionsToTables() {
    const std::string versions = New("ducklake_schema_versions");
    Add(std::format(
        "INSERT INTO {0} SELECT DISTINCT v.begin_snapshot, v.schema_version, t.table_id "
        "FROM {0} v JOIN {1} t ON t.begin_snapshot <= v.begin_snapshot "
        "AND (t.end_snapshot IS NULL OR t.end_snapshot > v.begin_snapshot) "
        "WHERE v.table_id IS NULL",
        versions, New("ducklake_table")));
    Add(std::format("DELETE FROM {} WHERE table_id IS NULL", versions));
  }

  Session& session_;
  const OldCatalog& old_;
  std::string_view prefix_;
  Statements statements_;
};

}  // namespace

Statements ConvertOldRows(Session& session, const OldCatalog& old, std::string_view prefix) {
  return RowConverter(session, old, prefix).Convert();
}

}  // namespace lochan
