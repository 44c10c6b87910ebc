#include "stream/placement.h"

#include <xxhash.h>

#include <algorithm>

#include "core/error.h"
#include "stream/records.h"

namespace lochan::stream {

std::vector<const Site*> RingOf(const StreamPartition& partition, std::span<const Site> sites) {
  std::string name;
  PutPartition(name, partition);
  const uint64_t seed = XXH3_64bits(name.data(), name.size());
  std::vector<const Site*> ring;
  for (const Site& site : sites) ring.push_back(&site);
  std::ranges::sort(ring, std::greater(), [&](const Site* site) {
    return XXH3_64bits_withSeed(site->node.data(), site->node.size(), seed);
  });
  return ring;
}

std::vector<const Site*> ReplicasOn(std::span<const Site* const> ring, const Site& origin,
                                    int64_t count) {
  std::vector<const Site*> holders = {&origin};
  for (const auto must_differ : {&Site::zone, &Site::node}) {
    for (const Site* site : ring) {
      const auto is_alike = [&](const Site* other) {
        return other->*must_differ == site->*must_differ;
      };
      if (std::ssize(holders) <= count && std::ranges::none_of(holders, is_alike))
        holders.push_back(site);
    }
  }
  return {holders.begin() + 1, holders.end()};
}

const Site& OwnerOn(std::span<const Site* const> ring, const Site& origin, int64_t copies) {
  const std::vector<const Site*> replicas = ReplicasOn(ring, origin, copies - 1);
  const auto owner = std::ranges::find_if(ring, [&](const Site* site) {
    return site->node == origin.node || std::ranges::count(replicas, site) > 0;
  });
  Check(owner != ring.end());
  return **owner;
}

}  // namespace lochan::stream
