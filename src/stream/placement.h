#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/streams.h"

// Where a lane's batches go, by rendezvous hashing: a node that comes or goes moves only its own
// share. Nodes that disagree on the members cost each other work, and never a row.
namespace lochan::stream {

struct Site {
  std::string node;
  std::string zone;
};

// The sites in the order in which the partition prefers them.
std::vector<const Site*> RingOf(const StreamPartition& partition, std::span<const Site> sites);

// The first `count` of the ring other than `origin`, or all if there are no more. It takes two of
// one zone, or one of the origin's, only when no other zone is left.
std::vector<const Site*> ReplicasOn(std::span<const Site* const> ring, const Site& origin,
                                    int64_t count);

// Which of the lane's holders is to drain it: the first on the ring, which has `origin` too.
const Site& OwnerOn(std::span<const Site* const> ring, const Site& origin, int64_t copies);

}  // namespace lochan::stream
