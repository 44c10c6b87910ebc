#pragma once

#include <span>
#include <vector>

#include "core/streams.h"

// How the lake's list of nodes changes. The catalog applies each rule under the lake's lock, and
// none does harm if it is applied twice, or late. docs/replication.md has the reasoning.
namespace lochan {

// A member whose heartbeats have stood at this count for a whole lease.
struct Lapse {
  Origin origin;
  int64_t beats = 0;

  bool operator==(const Lapse&) const = default;
};

// What a running node tells the lake.
struct NodeReport {
  StreamNode node;
  std::vector<Lapse> lapses;
  std::vector<DrainedRange> obsolete_ranges;
  Instant oldest_key;
};

// If a member's run before did not leave, its peers get a fence to clear. Throws kConflict if the
// lake knows a later run of the node.
void ApplyJoin(std::vector<StreamNode>& nodes, StreamNode joiner);
// Fences those that have lapsed, and retires the fenced once their rows are in the lake. Throws
// kConflict unless the lake still counts on the reporting run.
void ApplyReport(std::vector<StreamNode>& nodes, const NodeReport& report);
// Readers are to do without the run's rows. Throws kConflict if there has been another since.
void ApplyLoss(std::vector<StreamNode>& nodes, const Origin& given_up);
// What is to be recorded with that.
StreamLoss LossAt(const StreamNode& node, Instant now, std::string reason);

// The number of the latest fence.
int64_t LastFence(std::span<const StreamNode> nodes);
// A member's watermark counts only up to here, and a node that joins takes no row before it. So a
// reader need not know of those that join after it has looked. It never falls.
Instant ReservedUntil(std::span<const StreamNode> nodes);
// The time from which a new run of the node may give out arrivals.
Instant EarliestArrival(const StreamRecords& records, const std::string& node);

}  // namespace lochan
