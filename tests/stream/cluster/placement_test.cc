#include "stream/placement.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <set>

namespace lochan::stream {
namespace {

constexpr int kTenants = 2000;

StreamPartition PartitionOfTenant(int number) { return {"main.d", std::to_string(number)}; }

// A site for each letter, which is its zone.
std::vector<Site> SitesIn(std::string_view zones) {
  std::vector<Site> sites;
  for (const char zone : zones) sites.push_back({std::to_string(sites.size()), {zone}});
  return sites;
}

TEST(Placement, SpreadsPartitionsEvenly) {
  const std::vector<Site> sites = SitesIn("abcd");
  std::map<std::string, int> firsts;
  for (int tenant = 0; tenant < kTenants; ++tenant)
    ++firsts[RingOf(PartitionOfTenant(tenant), sites).front()->node];
  for (const Site& site : sites) EXPECT_NEAR(firsts[site.node], kTenants / 4.0, 80) << site.node;
}

TEST(Placement, ANodeThatGoesChangesTheOrderOfNoOther) {
  const std::vector<Site> sites = SitesIn("abcde");
  for (int tenant = 0; tenant < kTenants; ++tenant) {
    std::vector<const Site*> ring = RingOf(PartitionOfTenant(tenant), sites);
    std::erase(ring, &sites.back());
    ASSERT_EQ(RingOf(PartitionOfTenant(tenant), std::span(sites).first(4)), ring) << tenant;
  }
}

TEST(Placement, CopiesAreOnAsManyNodesAndInAsManyZonesAsCanBe) {
  for (const std::string_view zones : {"a", "aa", "aab", "aaab", "abab", "aabbc", "abcde"}) {
    const std::vector<Site> sites = SitesIn(zones);
    const size_t zone_count = std::set(zones.begin(), zones.end()).size();
    for (size_t turn = 0; turn < 200; ++turn) {
      const size_t copies = 1 + (turn / sites.size() % 4);
      const Site& origin = sites[turn % sites.size()];
      const auto ring = RingOf(PartitionOfTenant(static_cast<int>(turn)), sites);
      std::set nodes = {origin.node};
      std::set taken_zones = {origin.zone};
      for (const Site* replica : ReplicasOn(ring, origin, static_cast<int64_t>(copies) - 1)) {
        ASSERT_TRUE(nodes.insert(replica->node).second);
        taken_zones.insert(replica->zone);
      }
      ASSERT_EQ(nodes.size(), std::min(copies, sites.size())) << zones;
      ASSERT_EQ(taken_zones.size(), std::min(copies, zone_count)) << zones;
      ASSERT_THAT(nodes,
                  testing::Contains(OwnerOn(ring, origin, static_cast<int64_t>(copies)).node));
    }
  }
}

TEST(Placement, APartitionHasOneOwnerWhereEachNodeIsAZone) {
  const std::vector<Site> sites = SitesIn("abcde");
  for (int tenant = 0; tenant < 100; ++tenant) {
    const auto ring = RingOf(PartitionOfTenant(tenant), sites);
    for (const Site& origin : sites) ASSERT_EQ(&OwnerOn(ring, origin, 2), ring.front());
  }
}

}  // namespace
}  // namespace lochan::stream
