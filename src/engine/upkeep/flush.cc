#include "engine/upkeep/flush.h"

#include "catalog/read/contents.h"
#include "catalog/upkeep/superseded.h"
#include "engine/errors.h"
#include "engine/files/delete_files.h"
#include "engine/scan/table_scan.h"
#include "engine/scan/virtual_columns.h"
#include "engine/settings.h"
#include "engine/upkeep/copy_rows.h"
#include "engine/write/arranged_series.h"

namespace lochan::engine {
namespace {

class Flush {
 public:
  Flush(LakeTransaction& transaction, std::shared_ptr<const Table> table)
      : transaction_(transaction),
        table_(std::move(table)),
        destination_(transaction.DestinationOf(*table_, transaction.client())) {
    transaction.Change(*table_, [&](const TableChanges& changes) {
      own_deletes_ = changes.deleted_committed_rows;
    });
  }

  // The files have the rows' own shape, since earlier snapshots may need columns that are gone.
  void MoveRows(const std::shared_ptr<const InlinedRows>& batch) {
    auto shape = std::make_shared<Table>(*table_);
    shape->columns = *batch->columns;
    const TableState source{
        .table = shape, .snapshot = transaction_.snapshot().id, .contents = {{}, {batch}}};
    const Fates fates = FatesOf(*batch);
    for (NewFile& file :
         CopyRows(transaction_, source, destination_, PlacementOf(table_), Dating::kKeepDates)) {
      if (!fates.empty()) CarryDeletionsTo(file.data, fates);
      files_.push_back(std::move(file));
    }
  }

  void MoveDeletions(const FileHistory& history) {
    Fold(history.data, ReadAllDeletions(destination_.context, *table_, history),
         history.delete_files);
  }

  void Apply(TableChanges& changes, std::vector<std::string> tables) {
    std::ranges::move(files_, std::back_inserter(changes.new_files));
    for (auto& [file, positions] : own_positions_)
      changes.deleted_positions[file].Add(std::move(positions));
    changes.deleted_committed_rows.clear();
    changes.folded = std::move(folded_);
    changes.flushed_tables = std::move(tables);
  }

 private:
  // The end of each deleted row, by its id and its first snapshot. None if this transaction ends
  // it.
  using Fates = std::map<std::pair<int64_t, std::optional<SnapshotId>>, std::optional<SnapshotId>>;

  Fates FatesOf(const InlinedRows& batch) {
    Fates fates;
    const RowSet& own = own_deletes_[batch.catalog_table];
    for (const InlinedRow& row : batch.rows) {
      if (row.end_snapshot || own.Contains(row.row_id))
        fates[{row.row_id, row.begin_snapshot}] = row.end_snapshot;
    }
    return fates;
  }

  // Rows may have been sorted and partitioned, so the file itself says where each one went.
  void CarryDeletionsTo(const DataFile& file, const Fates& fates) {
    TableState written{.table = table_, .snapshot = transaction_.snapshot().id};
    written.contents.files = {std::make_shared<const FileEntry>(FileEntry{.data = file})};
    std::vector<Deletion> deletions;
    int64_t position = 0;
    ReadAll(
        destination_.context,
        MakeScanSpec(std::move(written), {ColumnIndex(kRowIdColumn), ColumnIndex(kSnapshotColumn)}),
        [&](DataChunk& rows) {
          rows.Flatten();
          for (idx_t i = 0; i < rows.size(); ++i, ++position) {
            const auto fate =
                fates.find({FlatVector::GetData<int64_t>(rows.data[0])[i],
                            SnapshotId{FlatVector::GetData<int64_t>(rows.data[1])[i]}});
            if (fate == fates.end()) continue;
            if (fate->second) {
              deletions.push_back({position, *fate->second});
            } else {
              own_positions_[file.id].push_back(position);
            }
          }
        });
    if (!deletions.empty()) Fold(file, deletions, {});
  }

  void Fold(const DataFile& data, std::span<const Deletion> deletions,
            std::vector<DeleteFile> replaces) {
    DeleteFile file = WriteDeleteFile(destination_, data, deletions, /*dated=*/true);
    file.id = transaction_.NewFileId();
    file.end_snapshot = data.end_snapshot;
    if (data.id.IsProvisional() && file.partial_max == file.begin_snapshot)
      file.partial_max.reset();
    folded_.emplace(data.id, FoldedDeletions{std::move(file), std::move(replaces)});
  }

  LakeTransaction& transaction_;
  std::shared_ptr<const Table> table_;
  Destination destination_;
  std::map<std::string, RowSet> own_deletes_;
  std::vector<NewFile> files_;
  std::map<FileId, FoldedDeletions> folded_;
  std::map<FileId, std::vector<int64_t>> own_positions_;
};

}  // namespace

int64_t FlushInlined(LakeTransaction& transaction, const std::shared_ptr<const Table>& table,
                     bool dry_run) {
  if (table->id.IsProvisional() || transaction.HasFlushed(*table)) return 0;
  const InlinedHistory history = Guard([&] {
    return LoadInlinedHistory(transaction.catalog().lake().pool(), table->id,
                              transaction.snapshot().id, PatienceOf(transaction.client()));
  });
  int64_t rows = 0;
  for (const auto& batch : history.rows) rows += std::ssize(batch->rows);
  if (dry_run) return rows;
  if (history.rows.empty() && history.files.empty()) {
    if (history.tables.size() > 1) {
      Guard([&] {
        DropSupersededInlinedTables(transaction.catalog().lake().pool(), table->id,
                                    PatienceOf(transaction.client()));
      });
    }
    return 0;
  }
  if (!transaction.catalog().ClaimFlush(table->id, transaction)) {
    Fail(ErrorKind::kConflict,
         "Conflict: another transaction is flushing table \"{}\". Try again when it has ended",
         table->name);
  }
  Flush flush(transaction, table);
  for (const auto& batch : history.rows) flush.MoveRows(batch);
  for (const FileHistory& file : history.files) flush.MoveDeletions(file);
  transaction.Change(*table, [&](TableChanges& changes) { flush.Apply(changes, history.tables); });
  return rows;
}

}  // namespace lochan::engine
