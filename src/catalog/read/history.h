#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "catalog/read/contents.h"

// What a table went through, as against what it holds at one snapshot.
namespace lochan {

// Every row that was there at some time from just before `first` through `last`, and each deletion
// up to `last`.
struct TableHistory {
  std::vector<FileHistory> files;
  std::vector<std::shared_ptr<const InlinedRows>> inlined;
};

TableHistory LoadHistory(ConnectionPool& pool, ObjectId table, SnapshotId first, SnapshotId last,
                         const Patience& patience);
// The same from the table's start, but with only the files that were added after `earlier` and,
// if `with_deletes`, those that have lost rows since. It cannot tell what a merge has removed.
TableHistory LoadHistoryAfter(ConnectionPool& pool, ObjectId table, const Snapshot& earlier,
                              bool with_deletes, SnapshotId last, const Patience& patience);

// The snapshots at which a row of the table's columns began or ended.
std::set<SnapshotId> LoadColumnChanges(Session& session, ObjectId table);

// The table's columns at each of the snapshots, expired or not. Snapshots between which no column
// changed its layout share one object.
std::map<SnapshotId, std::shared_ptr<const Columns>> LoadShapes(
    ConnectionPool& pool, ObjectId table, const std::set<SnapshotId>& snapshots,
    const Patience& patience);

}  // namespace lochan
