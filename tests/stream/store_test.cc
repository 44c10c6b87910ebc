#include "stream/store.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "stream/memory_archive.h"
#include "stream/memory_disk.h"
#include "stream/node.h"
#include "stream/refusals.h"

namespace lochan::stream {
namespace {

using namespace std::chrono_literals;

class NodeTest : public testing::Test {
 protected:
  Node& Start(MemoryDisk& on) { return node.emplace(on, archive, clock, options, "here"); }

  Receipt Send(int64_t id, std::optional<std::string_view> key = std::nullopt,
               const std::string& tenant = "t") {
    const std::string batch = BatchOf({id}, 100);
    const StreamPartition partition{"main.d", tenant};
    return node->store().Append(
        {partition, key ? std::optional(KeyOf(partition, key, batch)) : std::nullopt, batch});
  }

  void DrainAndTidy() {
    node->Drain("main.d");
    node->store().Tidy(/*is_patient=*/true);
    clock.Sleep(options.limits.grace + 1s);
    node->store().Tidy(/*is_patient=*/true);
  }

  void ExpectStartFails(MemoryDisk& on, const std::string& words) {
    EXPECT_THAT([&] { Start(on); }, testing::ThrowsMessage<Error>(testing::HasSubstr(words)));
  }

  SeededEnvironment clock{1};
  MemoryDisk disk;
  Faults lake_faults;
  MemoryArchive archive{lake_faults};
  NodeOptions options;
  std::optional<Node> node;
};

TEST_F(NodeTest, AKeyIsKnownForADayAcrossDrainsAndRestarts) {
  Start(disk);
  Send(1, "k");
  EXPECT_FALSE(Send(1, "k", "another tenant").is_duplicate);
  EXPECT_THROW(Send(2, "k"), Error);
  node->Leave();
  clock.Sleep(23h);
  Start(disk).Report();
  EXPECT_TRUE(Send(1, "k").is_duplicate);
  clock.Sleep(2h);
  EXPECT_FALSE(Send(1, "k").is_duplicate);
}

TEST(RecentKeys, ForgetsTheOldestBeyondItsLimit) {
  RecentKeys keys;
  const Instant now(1000h);
  for (uint64_t n = 0; n <= kMostKeys; ++n)
    keys.Add({{n, 0}, n}, now + std::chrono::microseconds(n));
  EXPECT_EQ(keys.Find({{0, 0}}, now), std::nullopt);
  EXPECT_EQ(keys.Find({{1, 0}}, now), 1);
  EXPECT_EQ(keys.Horizon(now), now + 1us);
}

TEST_F(NodeTest, APinKeepsDrainedBatchesUntilItLapses) {
  Store& store = Start(disk).store();
  Send(1);
  const Manifest manifest = store.Pin({0}, false);
  DrainAndTidy();
  EXPECT_EQ(store.Read(manifest.pin, manifest.pieces.at(0)).size(), 1);
  clock.Sleep(options.limits.pin_life + 1s);
  store.Tidy(/*is_patient=*/true);
  EXPECT_THROW(store.Read(manifest.pin, manifest.pieces.at(0)), Error);
  EXPECT_THROW(store.Pin({0}, false), Error);
  EXPECT_TRUE(store.Pin({1}, false).pieces.empty());
}

TEST_F(NodeTest, AFullLogPushesBackUntilADrain) {
  options.limits.log_bytes = 2000;
  Start(disk);
  Send(0, "k");
  int64_t taken = 1;
  EXPECT_THROW(while (true) Send(taken++), Overloaded);
  EXPECT_TRUE(Send(0, "k").is_duplicate);
  EXPECT_FALSE(node->store().status().refusal.empty());
  DrainAndTidy();
  EXPECT_EQ(std::ssize(archive.rows), taken - 1);
  Send(taken);
  disk.free_bytes = 1000;
  EXPECT_THROW(Send(taken + 1), Overloaded);
}

TEST_F(NodeTest, TheLakesRecordsDoNotGrow) {
  for (int64_t round = 0; round < 20; ++round) {
    if (round % 5 == 0) Start(disk);
    Send(round);
    DrainAndTidy();
    node->Report();
  }
  ASSERT_EQ(archive.records.ranges.size(), 1);
  EXPECT_EQ(archive.records.ranges[0].rows, 20);
}

TEST_F(NodeTest, ANodeThatWasGivenUpStopsTakingBatches) {
  Start(disk);
  Send(1);
  archive.records.nodes.at(0).may_hold_rows = false;
  EXPECT_THROW(node->Drain("main.d"), Error);
  EXPECT_THROW(node->Report(), Error);
  EXPECT_TRUE(node->is_fenced());
  EXPECT_THROW(Send(2), Overloaded);
  Start(disk).Leave();
  EXPECT_EQ(archive.rows.size(), 1);
}

TEST_F(NodeTest, AnOldCopyOfTheFolderIsRefused) {
  Start(disk);
  MemoryDisk copy;
  for (const std::string& name : disk.List()) copy.Open(name)->Write(0, disk.BytesOf(name));
  Start(disk);
  Send(1);
  ExpectStartFails(copy, "old copy");
}

TEST_F(NodeTest, SoAreRowsForAnotherLake) {
  Start(disk);
  Send(1);
  archive.records = {};
  ExpectStartFails(disk, "another lake");
}

TEST_F(NodeTest, ManyThreadsLoseAndDoubleNothing) {
  constexpr int64_t kBatches = 300;
  options.limits.segment_bytes = 5000;
  Store& store = Start(disk).store();
  std::atomic<int64_t> stored = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(5);
    for (int sender = 0; sender < 4; ++sender) {
      threads.emplace_back([&] {
        for (int64_t id = 0; id < kBatches; ++id) stored += Send(id, std::to_string(id)).rows;
      });
    }
    threads.emplace_back([&] {
      while (stored < kBatches) {
        const Manifest manifest = store.Pin({INT32_MAX}, /*is_fresh=*/true);
        store.Release(manifest.pin);
      }
    });
    while (stored < kBatches) {
      node->Drain("main.d");
      store.Tidy(/*is_patient=*/false);
    }
  }
  node->Leave();
  std::set<int64_t> ids;
  for (const auto& [snapshot, row] : archive.rows) ids.insert(row.id);
  EXPECT_EQ(ids.size(), kBatches);
  EXPECT_EQ(archive.rows.size(), kBatches);
}

}  // namespace
}  // namespace lochan::stream
