// The threads that a server gives each member, for the sanitizers' sake.

#include <gtest/gtest.h>

#include <deque>
#include <thread>

#include "stream/memory_archive.h"
#include "stream/memory_disk.h"
#include "stream/node.h"

namespace lochan::stream {
namespace {

using namespace std::chrono_literals;

class SharedArchive final : public Archive {
 public:
  Faults no_faults;
  MemoryArchive lake{no_faults};

  StreamRecords Load() override {
    const std::scoped_lock lock(mutex_);
    return lake.Load();
  }
  std::vector<PackedKeys> LoadKeys(std::optional<SnapshotId> after) override {
    const std::scoped_lock lock(mutex_);
    return lake.LoadKeys(after);
  }
  std::map<BatchKey, Instant> FirstArrivalsOf(const std::string& /*dataset*/) override {
    return {};
  }
  void Join(const StreamNode& node) override {
    const std::scoped_lock lock(mutex_);
    lake.Join(node);
  }
  // Without its lapses, since these beats keep no time.
  void Store(const NodeReport& report) override {
    NodeReport lenient = report;
    lenient.lapses.clear();
    const std::scoped_lock lock(mutex_);
    lake.Store(lenient);
  }
  void RecordLoss(const StreamLoss& /*loss*/) override { ADD_FAILURE(); }
  SnapshotId Commit(const Drain& drain, std::span<const std::string> records) override {
    const std::scoped_lock lock(mutex_);
    return lake.Commit(drain, records);
  }

 private:
  std::mutex mutex_;
};

void Carry(Node& from, Node& to, const std::stop_token& stop = {}) {
  Replicator& replicator = from.member()->replicator();
  const Replicator::Shipment shipment = replicator.Next(to.origin());
  replicator.NoteReply(shipment, to.AnswerForward(from.origin(), shipment.forward));
  if (stop.stop_possible()) replicator.AwaitWork(to.origin(), 1h, stop);
}

void DrainUnlessOutrun(Node& node) try {
  node.DueDatasets();
  node.Drain("main.d", Node::Scope::kAll);
} catch (const Error& error) {
  EXPECT_EQ(error.kind(), ErrorKind::kConflict) << error.what();
}

TEST(ClusterThreads, LoseAndDoubleNothingThatAllAreSentAtOnce) {
  constexpr int64_t kBatches = 300;
  SeededEnvironment clock(1);
  SharedArchive archive;
  NodeOptions options{.cluster = MemberOptions()};
  options.limits.segment_bytes = 5000;
  std::array<MemoryDisk, 3> disks;
  std::deque<Node> nodes;
  for (MemoryDisk& disk : disks) nodes.emplace_back(disk, archive, clock, options, "here");
  for (Node& node : nodes) node.Report();
  clock.Sleep(MemberOptions().lead());

  std::vector<std::jthread> chores;
  const auto repeat = [&](std::chrono::microseconds pause, auto step) {
    chores.emplace_back([=](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(pause)) step(stop);
    });
  };
  for (Node& node : nodes) {
    for (Node& peer : nodes) {
      if (&peer == &node) continue;
      Carry(node, peer);
      repeat(0ms, [&](const std::stop_token& stop) { Carry(node, peer, stop); });
    }
    repeat(2ms, [&](const auto&) { node.Report(); });
    repeat(5ms, [&](const auto&) { DrainUnlessOutrun(node); });
    repeat(5ms, [&](const auto&) { node.store().Tidy(/*is_patient=*/false); });
    repeat(2ms,
           [&](const auto&) { node.store().Release(node.store().Pin({INT32_MAX}, true).pin); });
  }
  {
    std::vector<std::jthread> senders;
    senders.reserve(2 * nodes.size());
    for (size_t sender = 0; sender < 2 * nodes.size(); ++sender) {
      senders.emplace_back([&node = nodes[sender / 2]] {
        for (int64_t id = 0; id < kBatches; ++id) {
          const StreamPartition partition{"main.d", std::to_string(id % 5)};
          const std::string batch = BatchOf({id}, 100);
          EXPECT_NO_THROW(node.Accept({partition, KeyOf(partition, std::nullopt, batch), batch}));
        }
      });
    }
  }
  chores.clear();
  for (Node& node : nodes) node.Leave();
  std::set<int64_t> ids;
  for (const auto& [snapshot, row] : archive.lake.rows) ids.insert(row.id);
  EXPECT_EQ(ids.size(), kBatches);
  EXPECT_EQ(archive.lake.rows.size(), kBatches);
}

}  // namespace
}  // namespace lochan::stream
