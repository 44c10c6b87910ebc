#pragma once

#include <span>

#include "catalog/own/stream_ranges.h"
#include "catalog/session.h"
#include "core/membership.h"
#include "core/streams.h"

// What streams record in a catalog. The writes here do no harm if they are made twice.
namespace lochan {

void ProvideStreamTables(ConnectionPool& pool, const Patience& patience);
void ProvideClusterTables(ConnectionPool& pool, const Patience& patience);

// Empty for a lake that no node has joined.
StreamRecords LoadStreamRecords(Session& session, StreamRanges& ranges);
// Those of a cluster's drains after that snapshot, or else all.
std::vector<PackedKeys> LoadStreamKeys(Session& session, std::optional<SnapshotId> after);
// Empty if the node has none, or the user may not read it.
StreamPass LoadStreamPass(ConnectionPool& pool, const std::string& node, const Patience& patience);
std::string LoadCatalogIdentity(Session& session);

// These two are for a drain's commit, under the lake's lock.
Drain AdmitDrain(Session& session, const Drain& drain);
Statements RecordDrain(const Drain& drain, SnapshotId snapshot);
// In place of a commit, as PlaceRepeats() has it.
SnapshotId RecordRepeats(ConnectionPool& pool, const Drain& drain, const Patience& patience);

// These store what the rules of core/membership.h make of the nodes, and throw as those do.
void JoinLake(ConnectionPool& pool, const StreamNode& node, const StreamPass& pass,
              const Patience& patience);
void ReportToLake(ConnectionPool& pool, const NodeReport& report, const Patience& patience);
void RecordStreamLoss(ConnectionPool& pool, const StreamLoss& loss,
                      const std::optional<Origin>& given_up, const Patience& patience);

}  // namespace lochan
