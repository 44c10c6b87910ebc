#pragma once

#include <map>
#include <set>

#include "catalog/read/snapshots.h"

// What expiry has left of some snapshots.
namespace lochan {

std::set<SnapshotId> KeepUnexpired(ConnectionPool& pool, const std::set<SnapshotId>& snapshots,
                                   const Patience& patience);

// For each, itself or else the next one that is left.
std::map<SnapshotId, SnapshotRecord> LoadSurvivors(ConnectionPool& pool,
                                                   const std::set<SnapshotId>& snapshots,
                                                   const Patience& patience);

}  // namespace lochan
