#pragma once

#include <optional>
#include <set>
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

Statement SelectSnapshotId(SnapshotId snapshot);
// Throws kNotFound unless that gave a row.
void RequireUnexpired(const Rows& rows, SnapshotId snapshot);

Statement SelectOptions();
Options ReadOptions(const Rows& rows);

Statement SelectChangesAfter(SnapshotId snapshot);
// What the snapshots in (after, through] did. Empty if some of them have been expired.
std::optional<ChangeSet> ReadChanges(const Rows& rows, SnapshotId after, SnapshotId through);

// These end the session.
std::optional<Snapshot> FindSnapshot(Session& session, SnapshotId id);
// The last one that was made no later than `time`. This and FirstSnapshotSince() take times to rise
// with ids, save among neighbours, and so need no index.
std::optional<Snapshot> FindSnapshot(Session& session, Instant time);

struct SnapshotRecord {
  Snapshot snapshot;
  ChangeSet changes;
  CommitNote note;
};

// Up to `limit` snapshots in [first, last], oldest first.
std::vector<SnapshotRecord> ListSnapshots(Session& session, SnapshotId first, SnapshotId last,
                                          int64_t limit);

// Those of the ids that are there. It ends the session too.
std::vector<SnapshotRecord> ListSnapshots(Session& session, const std::set<SnapshotId>& ids);
// Visits all that are in [first, last], oldest first, reading them a page at a time.
void ForEachSnapshot(ConnectionPool& pool, SnapshotId first, SnapshotId last,
                     const Patience& patience,
                     const std::function<void(const SnapshotRecord&)>& visit);

// Newest first, from `last`, for as long as `visit` gives true.
void ForEachSnapshotBackwards(ConnectionPool& pool, SnapshotId last, const Patience& patience,
                              const std::function<bool(const SnapshotRecord&)>& visit);

// The first that was made at `time` or later, or else the id that the next will have.
SnapshotId FirstSnapshotSince(ConnectionPool& pool, Instant time, const Patience& patience);

}  // namespace lochan
