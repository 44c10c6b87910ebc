#include "stream/cluster/ordeal.h"

#include <gtest/gtest.h>

#include "stream/promises.h"

namespace lochan::stream {
namespace {

TEST(ClusterOrdeal, KeepsItsPromises) {
  std::map<std::string, int64_t> counts;
  const uint64_t seeds = Seeds(300, 10'000);
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    Ordeal ordeal(seed);
    ASSERT_NO_THROW(ordeal.Run()) << "seed " << seed;
    for (const auto& [name, count] : ordeal.world().counts) counts[name] += count;
  }
  EXPECT_EQ(counts.size(), 23) << testing::PrintToString(counts);
  for (const auto& [name, count] : counts) {
    EXPECT_GT(count, 20) << name;
    RecordProperty("simulated cluster: " + name, std::to_string(count));
  }
  RecordProperty("simulated cluster: seeds", std::to_string(seeds));
}

TEST(ClusterOrdeal, ASeedReplays) {
  const auto run = [](uint64_t seed) {
    Ordeal ordeal(seed);
    ordeal.Run();
    return std::pair(ordeal.world().counts, ordeal.world().lake.records.nodes);
  };
  const auto first = run(1);
  EXPECT_NE(run(2), first);
  EXPECT_EQ(run(1), first);
}

bool IsCaughtAs(std::string_view words, const std::function<void(World&)>& plant) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Ordeal ordeal(seed);
    plant(ordeal.world());
    try {
      ordeal.Run();
    } catch (const BrokenPromise& complaint) {
      if (std::string_view(complaint.what()).find(words) != std::string_view::npos) return true;
    }
  }
  return false;
}

TEST(ClusterOrdeal, CatchesAnAcknowledgementBeforeAPeersSync) {
  EXPECT_TRUE(IsCaughtAs("without its copies",
                         [](World& world) { world.hosts[1].disk->ignores_syncs = true; }));
}

TEST(ClusterOrdeal, CatchesAnAcknowledgementBeforeTheReceipt) {
  EXPECT_TRUE(
      IsCaughtAs("without its copies", [](World& world) { world.network.forges_receipts = true; }));
}

TEST(ClusterOrdeal, CatchesPeersThatAcceptAFencedNode) {
  EXPECT_TRUE(
      IsCaughtAs("omitted an acknowledged row", [](World& world) { world.hides_fences = true; }));
}

TEST(ClusterOrdeal, CatchesALakeThatSkipsTheConflictCheck) {
  EXPECT_TRUE(IsCaughtAs("there twice", [](World& world) { world.lake.checks_drains = false; }));
}

TEST(ClusterOrdeal, CatchesALakeThatForgetsKeys) {
  EXPECT_TRUE(IsCaughtAs("there twice", [](World& world) { world.lake.records_keys = false; }));
}

TEST(ClusterOrdeal, CatchesADrainThatIgnoresTheFirstTry) {
  EXPECT_TRUE(
      IsCaughtAs("to a later time", [](World& world) { world.hides_first_arrivals = true; }));
}

TEST(ClusterOrdeal, CatchesASilentNodeThatPassesForAnEmptyOne) {
  EXPECT_TRUE(IsCaughtAs("omitted an acknowledged row",
                         [](World& world) { world.silence_looks_empty = true; }));
}

}  // namespace
}  // namespace lochan::stream
