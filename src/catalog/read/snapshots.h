#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/session.h"
#include "core/changes.h"
#include "core/options.h"
#include "core/snapshot.h"

// Snapshots, what they changed, and options. Each Select has a Read for its rows, so that callers
// can put several in one round trip.
namespace lochan {

Statement SelectLatestSnapshot();
Snapshot ReadLatestSnapshot(const Rows& rows);

Statement SelectOptions();
Options ReadOptions(const Rows& rows);

Statement SelectChangesAfter(SnapshotId snapshot);
// What the snapshots in (after, through] did. Empty if some of them have been expired.
std::optional<ChangeSet> ReadChanges(const Rows& rows, SnapshotId after, SnapshotId through);

// These end the session.
std::optional<Snapshot> FindSnapshot(Session& session, SnapshotId id);
// The last one that was made no later than `time`.
std::optional<Snapshot> FindSnapshot(Session& session, Instant time);

struct SnapshotRecord {
  Snapshot snapshot;
  ChangeSet changes;
  CommitNote note;
};

// Up to `limit` snapshots in [first, last], oldest first.
std::vector<SnapshotRecord> ListSnapshots(Session& session, SnapshotId first, SnapshotId last,
                                          int64_t limit);

}  // namespace lochan
