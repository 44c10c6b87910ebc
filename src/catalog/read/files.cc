#include "catalog/read/files.h"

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

std::vector<DataFile> ReadDataFiles(const Rows& rows) {
  std::vector<DataFile> files;
  files.reserve(rows.size());
  for (const Cells& cells : rows) {
    RowReader row(cells, "ducklake_data_file");
    files.push_back(
        {TakeStoredFile(row), row.MaybeInteger(), row.Maybe<ObjectId>(), row.MaybeInteger()});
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
