#include "catalog/read/files.h"

#include "catalog/for_ids.h"
#include "catalog/layout.h"
#include "catalog/row_reader.h"

namespace lochan {
namespace {

StoredFile TakeStoredFile(RowReader& row) {
  return {row.Get<FileId>(),
          row.Path(),
          row.MaybeText().value_or("parquet"),
          row.Integer(),
          row.Integer(),
          row.MaybeInteger(),
          row.MaybeText(),
          row.Get<SnapshotId>(),
          row.Maybe<SnapshotId>(),
          row.Maybe<SnapshotId>()};
}

}  // namespace

std::vector<DataFile> ReadDataFiles(const Rows& rows, const Rows& mapping_rows) {
  NameMappings mappings = ReadMappings(mapping_rows);
  std::vector<DataFile> files;
  files.reserve(rows.size());
  for (const Cells& cells : rows) {
    RowReader row(cells, "ducklake_data_file");
    files.push_back(
        {TakeStoredFile(row), row.MaybeInteger(), row.Maybe<ObjectId>(), row.MaybeInteger()});
    if (const auto id = files.back().mapping_id) files.back().mapping = mappings[*id];
  }
  return files;
}

std::map<FileId, std::vector<DeleteFile>> ReadDeleteFiles(const Rows& rows) {
  std::map<FileId, std::vector<DeleteFile>> files;
  for (const Cells& cells : rows) {
    RowReader row(cells, "ducklake_delete_file");
    DeleteFile file{TakeStoredFile(row)};
    files[row.Get<FileId>()].push_back(std::move(file));
  }
  return files;
}

Statement SelectPartitionValues(ObjectId table, FileId from) {
  return {
      "SELECT data_file_id, partition_value FROM @ducklake_file_partition_value WHERE table_id = ? "
      "AND data_file_id >= ? ORDER BY data_file_id, partition_key_index",
      {table, from}};
}

std::map<FileId, PartitionValues> ReadPartitionValues(const Rows& rows) {
  std::map<FileId, PartitionValues> files;
  for (const Cells& cells : rows) {
    RowReader row(cells, "ducklake_file_partition_value");
    PartitionValues& values = files[row.Get<FileId>()];
    values.push_back(row.MaybeText());
  }
  return files;
}

Statements ForgetDataFiles(ObjectId table, std::span<const FileId> files) {
  Statements statements;
  for (std::string_view name :
       {"data_file", "file_column_stats", "file_variant_stats", "file_partition_value"}) {
    for (Statement& statement :
         ForIds(std::format("DELETE FROM @ducklake_{} WHERE table_id = ? AND data_file_id", name),
                files)) {
      statement.parameters.insert(statement.parameters.begin(), table);
      statements.push_back(std::move(statement));
    }
  }
  return statements;
}

Statement SelectInlinedDeletions(ObjectId table, SnapshotId snapshot) {
  return {std::format("SELECT file_id, row_id, begin_snapshot FROM {} WHERE begin_snapshot <= ?",
                      CatalogTable(InlinedDeleteTableName(table))),
          {snapshot}};
}

std::map<FileId, std::vector<Deletion>> ReadInlinedDeletions(const Rows& rows) {
  std::map<FileId, std::vector<Deletion>> files;
  for (const Cells& cells : rows) {
    RowReader row(cells, "an inlined delete table");
    auto& deletions = files[row.Get<FileId>()];
    deletions.push_back({row.Integer(), row.Get<SnapshotId>()});
  }
  for (auto& [file, deletions] : files) Normalize(deletions);
  return files;
}

}  // namespace lochan
