#include "engine/upkeep/flush.h"

#include "catalog/read/contents.h"
#include "engine/errors.h"
#include "engine/files/delete_files.h"
#include "engine/settings.h"
#include "engine/types/inline_codec.h"
#include "engine/types/logical_type.h"
#include "engine/write/row_sink.h"

namespace lochan::engine {
namespace {

// A new data file, and the inlined rows that it holds, in their order.
struct FlushedFile {
  NewFile file;
  const InlinedRows* batch = nullptr;
  std::span<const InlinedRow> rows;
};

SnapshotId BeginOf(const InlinedRow& row) { return row.begin_snapshot.value_or(SnapshotId{}); }

std::vector<NewFile> WriteInlinedRows(const Destination& destination, const InlinedRows& batch) {
  Columns columns = *batch.columns;
  columns.insert(columns.end(), {RowIdColumn(), SnapshotIdColumn()});
  const size_t width = batch.columns->size();
  DataChunk chunk;
  chunk.Initialize(destination.context, ToLogicalTypes(columns));
  RowSink sink(destination, std::move(columns), {});
  RowSink::Feed feed;
  for (std::span<const InlinedRow> rest = batch.rows; !rest.empty();
       rest = rest.subspan(chunk.size())) {
    const auto rows = rest.first(std::min<size_t>(rest.size(), STANDARD_VECTOR_SIZE));
    chunk.Reset();
    chunk.SetCardinality(rows.size());
    for (size_t i = 0; i < width; ++i) DecodeColumn(rows, i, chunk.data[i]);
    std::ranges::transform(rows, FlatVector::GetData<int64_t>(chunk.data[width]),
                           &InlinedRow::row_id);
    std::ranges::transform(rows, FlatVector::GetData<int64_t>(chunk.data[width + 1]),
                           &SnapshotId::value, BeginOf);
    sink.Append(feed, chunk, {});
  }
  sink.HandOver(feed, {});
  return sink.Finish().files;
}

class Flush {
 public:
  Flush(LakeTransaction& transaction, const Table& table)
      : transaction_(transaction),
        table_(table),
        destination_(transaction.DestinationOf(table, transaction.client())) {}

  void MoveRows(const InlinedRows& batch) {
    std::span<const InlinedRow> rest = batch.rows;
    for (NewFile& file : WriteInlinedRows(destination_, batch)) {
      const auto rows = rest.first(file.data.record_count);
      rest = rest.subspan(rows.size());
      file.data.id = transaction_.NewFileId();
      file.data.begin_snapshot = BeginOf(*std::ranges::min_element(rows, {}, BeginOf));
      file.data.partial_max = BeginOf(*std::ranges::max_element(rows, {}, BeginOf));
      file.data.row_id_start = rows.front().row_id;
      std::vector<Deletion> deletions;
      for (int64_t position = 0; const InlinedRow& row : rows) {
        if (row.end_snapshot) deletions.push_back({position, *row.end_snapshot});
        ++position;
      }
      if (!deletions.empty()) Fold(file.data, deletions, {});
      files_.push_back({std::move(file), &batch, rows});
    }
  }

  void MoveDeletions(const InlinedHistory::FileDeletions& history) {
    std::vector<Deletion> deletions = history.inlined;
    for (const DeleteFile& file : history.delete_files) {
      const auto stored = ReadDeleteFile(destination_.context, table_, file);
      deletions.insert(deletions.end(), stored.begin(), stored.end());
    }
    Normalize(deletions);
    Fold(history.data, deletions, history.delete_files);
  }

  void Apply(TableChanges& changes, std::vector<std::string> tables) {
    for (FlushedFile& flushed : files_) {
      const FileId id = flushed.file.data.id;
      if (auto positions = OwnDeletes(flushed, changes); !positions.empty())
        changes.deleted_positions[id].Add(std::move(positions));
      changes.AddFile(std::move(flushed.file), id);
    }
    changes.deleted_committed_rows.clear();
    changes.folded = std::move(folded_);
    changes.flushed_tables = std::move(tables);
  }

 private:
  void Fold(const DataFile& data, std::span<const Deletion> deletions,
            std::vector<DeleteFile> replaces) {
    DeleteFile file = WriteDeleteFile(destination_, data, deletions, /*dated=*/true);
    file.id = transaction_.NewFileId();
    file.end_snapshot = data.end_snapshot;
    if (data.id.IsProvisional() && file.partial_max == file.begin_snapshot)
      file.partial_max.reset();
    folded_.emplace(data.id, FoldedDeletions{std::move(file), std::move(replaces)});
  }

  // Where the rows that this transaction has deleted from the catalog now lie.
  static std::vector<int64_t> OwnDeletes(const FlushedFile& flushed, const TableChanges& changes) {
    std::vector<int64_t> positions;
    const auto deleted = changes.deleted_committed_rows.find(flushed.batch->catalog_table);
    if (deleted == changes.deleted_committed_rows.end()) return positions;
    for (int64_t position = 0; const InlinedRow& row : flushed.rows) {
      if (!row.end_snapshot && deleted->second.Contains(row.row_id)) positions.push_back(position);
      ++position;
    }
    return positions;
  }

  LakeTransaction& transaction_;
  const Table& table_;
  Destination destination_;
  std::vector<FlushedFile> files_;
  std::map<FileId, FoldedDeletions> folded_;
};

}  // namespace

int64_t FlushInlined(LakeTransaction& transaction, const Table& table) {
  if (table.id.IsProvisional() || transaction.HasFlushed(table)) return 0;
  const InlinedHistory history = Guard([&] {
    return LoadInlinedHistory(transaction.catalog().lake().pool(), table.id,
                              transaction.snapshot().id, PatienceOf(transaction.client()));
  });
  if (history.rows.empty() && history.files.empty()) return 0;
  Flush flush(transaction, table);
  int64_t moved = 0;
  for (const auto& batch : history.rows) {
    flush.MoveRows(*batch);
    moved += std::ssize(batch->rows);
  }
  for (const auto& file : history.files) flush.MoveDeletions(file);
  transaction.Change(table, [&](TableChanges& changes) { flush.Apply(changes, history.tables); });
  return moved;
}

}  // namespace lochan::engine
