#include "catalog/read/survivors.h"

#include "catalog/for_ids.h"
#include "catalog/row_reader.h"

namespace lochan {

std::set<SnapshotId> KeepUnexpired(ConnectionPool& pool, const std::set<SnapshotId>& snapshots,
                                   const Patience& patience) {
  std::set<SnapshotId> left;
  if (snapshots.empty()) return left;
  Session session(pool, Session::Mode::kRead, patience);
  for (const Rows& rows : session.Finish(
           ForIds("SELECT snapshot_id FROM @ducklake_snapshot WHERE snapshot_id", snapshots))) {
    for (const Cells& cells : rows)
      left.insert(RowReader(cells, "ducklake_snapshot").Get<SnapshotId>());
  }
  return left;
}

std::map<SnapshotId, SnapshotRecord> LoadSurvivors(ConnectionPool& pool,
                                                   const std::set<SnapshotId>& snapshots,
                                                   const Patience& patience) {
  std::map<SnapshotId, SnapshotRecord> survivors;
  if (snapshots.empty()) return survivors;
  {
    Session session(pool, Session::Mode::kRead, patience);
    for (SnapshotRecord& record : ListSnapshots(session, snapshots))
      survivors[record.snapshot.id] = std::move(record);
  }
  const SnapshotRecord* last = nullptr;
  for (const SnapshotId id : snapshots) {
    if (last != nullptr && last->snapshot.id >= id) survivors[id] = *last;
    if (!survivors.contains(id)) {
      Session session(pool, Session::Mode::kRead, patience);
      auto next = ListSnapshots(session, id, {INT64_MAX}, 1);
      if (next.empty()) break;
      survivors[id] = std::move(next[0]);
    }
    last = &survivors[id];
  }
  return survivors;
}

}  // namespace lochan
