#include "engine/feed/change_log.h"

#include "catalog/read/history.h"
#include "engine/errors.h"
#include "engine/files/delete_files.h"
#include "engine/scan/virtual_columns.h"
#include "engine/settings.h"

namespace lochan::engine {

ChangeLog::ChangeLog(LakeTransaction& transaction, std::shared_ptr<const Table> table,
                     SnapshotId first, SnapshotId last)
    : first_(first),
      last_(last),
      inserted_{.table = table, .snapshot = last},
      deleted_{.table = std::move(table), .snapshot = last} {
  if (first > last) return;
  const Patience patience = PatienceOf(transaction.client());
  const TableHistory history = Guard([&] {
    return LoadHistory(transaction.catalog().lake().pool(), inserted_.table->id, first, last,
                       patience);
  });
  // After the files, so that an expiry in between is noticed.
  Guard([&] { ReadSnapshots(transaction); });
  for (const FileHistory& file : history.files) AddFile(transaction.client(), file);
  for (const auto& batch : history.inlined) AddInlined(*batch);
}

void ChangeLog::ReadSnapshots(LakeTransaction& transaction) {
  const ObjectId table = inserted_.table->id;
  SnapshotId next = first_;
  ForEachSnapshot(
      transaction.catalog().lake().pool(), first_, last_, PatienceOf(transaction.client()),
      [&](const SnapshotRecord& record) {
        if (record.snapshot.id != next) return;
        next = next.Next();
        const auto has = [&](ChangeKind kind) {
          return record.changes.changes().contains({kind, table, {}});
        };
        const bool adds = record.changes.MayHaveAddedRows(table);
        if (!adds && (has(ChangeKind::kRewriteDelete) || has(ChangeKind::kCompactedTable)))
          rewrites_.insert(record.snapshot.id);
        may_have_updates_ |= adds && record.changes.MayHaveRemovedRows(table);
      });
  if (next > last_) return;
  Fail(ErrorKind::kNotFound,
       "Snapshot {} has been expired, so the changes from {} to {} are no longer known. Start "
       "after it",
       next.value, first_.value, last_.value);
}

void ChangeLog::AddFile(ClientContext& context, const FileHistory& history) {
  const DataFile& data = history.data;
  const bool gains = std::max(data.begin_snapshot, data.partial_max) >= first_ &&
                     (data.partial_max || !rewrites_.contains(*data.begin_snapshot));
  const bool ends = Covers(data.end_snapshot) && !rewrites_.contains(*data.end_snapshot);
  const bool loses =
      ends ||
      std::ranges::any_of(history.inlined,
                          [&](const Deletion& row) { return Covers(row.snapshot); }) ||
      std::ranges::any_of(history.delete_files, [&](const DeleteFile& file) {
        return std::max(file.begin_snapshot, file.partial_max) >= first_;
      });
  if (!gains && !loses) return;
  FileDates& dates = files_[data.id];
  if (ends) dates.end = data.end_snapshot;
  dates.deletions = ReadAllDeletions(context, *inserted_.table, history);
  const auto entry = std::make_shared<const FileEntry>(FileEntry{data, std::nullopt, {}});
  if (gains) inserted_.contents.files.push_back(entry);
  if (loses) deleted_.contents.files.push_back(entry);
}

void ChangeLog::AddInlined(const InlinedRows& batch) {
  InlinedRows came{batch.catalog_table, batch.columns, {}};
  InlinedRows went = came;
  for (const InlinedRow& row : batch.rows) {
    if (row.begin_snapshot == row.end_snapshot) continue;
    if (Covers(row.begin_snapshot)) came.rows.push_back(row);
    // Dated by its end, which is then what a scan gives as its snapshot.
    if (Covers(row.end_snapshot))
      went.rows.push_back({row.row_id, row.end_snapshot, std::nullopt, row.values});
  }
  inserted_.contents.inlined.push_back(std::make_shared<const InlinedRows>(std::move(came)));
  deleted_.contents.inlined.push_back(std::make_shared<const InlinedRows>(std::move(went)));
}

std::optional<SnapshotId> ChangeLog::DateOf(ChangeSide side, int64_t source, int64_t position,
                                            SnapshotId snapshot) const {
  if (source == kInlinedSource) return snapshot;
  const FileDates& dates = files_.at(FileId{source});
  const auto found = std::ranges::lower_bound(dates.deletions, position, {}, &Deletion::position);
  const auto end =
      found != dates.deletions.end() && found->position == position ? found->snapshot : dates.end;
  if (end && *end <= snapshot) return std::nullopt;
  if (side == ChangeSide::kDeletions) return Covers(end) ? end : std::nullopt;
  return Covers(snapshot) && !rewrites_.contains(snapshot) ? std::optional(snapshot) : std::nullopt;
}

}  // namespace lochan::engine
