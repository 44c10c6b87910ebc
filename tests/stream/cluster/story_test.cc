// What the ordeal leaves to chance, a step at a time. The journal checks each read and each
// acknowledgement.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "stream/cluster/journal.h"

namespace lochan::stream {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class ClusterStory : public testing::Test {
 protected:
  ClusterStory() {
    for (Host& host : world.hosts) host.Start();
    Rounds(5);
  }

  void Rounds(int count) {
    for (; count > 0; --count) world.Round();
    journal.Listen();
  }

  bool Send(Host& host, bool has_key = false) {
    const int64_t id = journal.Compose(partition, has_key);
    journal.Send(id, host);
    for (int exchange = 0; exchange < 3; ++exchange) world.network.ExchangeAll();
    journal.Listen();
    return journal.IsAcknowledged(id);
  }

  // The last batch that the one has, undrained, of the other's present run.
  int64_t Held(Host& holder, Host& origin) {
    return holder.node->store().LaneBacklogs()[{partition, origin.node->origin()}].last;
  }

  // Makes up those batches of `a`, and gives them to `b`.
  std::vector<int64_t> Forwarded(const std::vector<int64_t>& sequences, int64_t drained = 0) {
    const Lane lane{partition, a.node->origin()};
    std::deque<std::string> records;
    Parcel parcel{partition, drained};
    for (const int64_t sequence : sequences) {
      const std::string batch = BatchOf({sequence});
      parcel.records.emplace_back(
          records.emplace_back(EncodeRecord(BatchRecord{lane, sequence, a.Now(), {}, batch})));
    }
    return DecodeReceipts(
        b.node->AnswerForward(lane.origin, EncodeForward({lane.origin, {parcel}})));
  }

  const StreamNode& Recorded(const Host& host) const {
    return *world.lake.records.FindNode(host.name);
  }

  World world{0, 3, 2};
  Journal journal{world};
  Host& a = world.hosts[0];
  Host& b = world.hosts[1];
  Host& c = world.hosts[2];
  const StreamPartition partition{"main.a", "x"};
};

TEST_F(ClusterStory, APeerIgnoresRepeatsAndStopsAtAGap) {
  EXPECT_THAT(Forwarded({1, 2}), ElementsAre(2));
  EXPECT_THAT(Forwarded({2, 3, 5}), ElementsAre(3));
  EXPECT_THAT(Forwarded({5}), ElementsAre(3));
  EXPECT_THAT(Forwarded({1}), ElementsAre(3));
  EXPECT_EQ(b.node->store().status().copy_backlogs.at("main.a").rows, 3);
}

TEST_F(ClusterStory, WhatTheLakeHasIsNoGap) {
  EXPECT_THAT(Forwarded({5}, /*drained=*/3), ElementsAre(3));
  EXPECT_THAT(Forwarded({4, 5}, /*drained=*/3), ElementsAre(5));
}

TEST_F(ClusterStory, AForwardThatIsDamagedOrIsAnothersIsRefused) {
  journal.Send(journal.Compose(partition, false), a);
  const Origin& origin = a.node->origin();
  const std::string record = a.node->store().ReadFrom({partition, origin}, 1, 1).at(0);
  const std::string forward = EncodeForward({origin, {{partition, 0, {record}}}});
  for (size_t at = 0; at < forward.size(); ++at) {
    std::string damaged = forward;
    damaged[at] ^= 1;
    for (const std::string& bytes : {damaged, forward.substr(0, at)})
      ASSERT_THROW(DecodeReceipts(b.node->AnswerForward(origin, bytes)), Error) << at;
  }
  EXPECT_THROW(DecodeReceipts(b.node->AnswerForward(c.node->origin(), forward)), Error);
  EXPECT_EQ(Held(b, a), 0);
  EXPECT_THAT(DecodeReceipts(b.node->AnswerForward(origin, forward)), ElementsAre(1));
}

TEST_F(ClusterStory, AnEarlierRunIsRefused) {
  const Origin earlier = a.node->origin();
  const auto forward = [&] {
    DecodeReceipts(b.node->AnswerForward(earlier, EncodeForward({earlier})));
  };
  EXPECT_NO_THROW(forward());
  a.Crash(/*cuts_power=*/false);
  a.Start();
  Rounds(1);
  EXPECT_THAT(forward, ThrowsMessage<Error>(HasSubstr("does not count this run")));
}

TEST_F(ClusterStory, ASubstituteStandsInUntilTheReplicaHasCaughtUp) {
  ASSERT_TRUE(Send(a));
  Host& replica = Held(b, a) == 1 ? b : c;
  Host& substitute = &replica == &b ? c : b;
  world.network.cuts.emplace(a.number, replica.number);
  ASSERT_TRUE(Send(a));
  EXPECT_EQ(std::pair(Held(replica, a), Held(substitute, a)), std::pair(1, 2));
  world.network.cuts.clear();
  ASSERT_TRUE(Send(a));
  ASSERT_TRUE(Send(a));
  EXPECT_EQ(Held(replica, a), 4);
  EXPECT_LT(Held(substitute, a), 4);
}

TEST_F(ClusterStory, NoReceiptMeansNoAcknowledgement) {
  world.network.cuts = {{b.number, a.number}, {c.number, a.number}};
  EXPECT_FALSE(Send(a));
  EXPECT_EQ(Held(b, a) + Held(c, a), 1);
  EXPECT_THAT(a.node->Refusal(), HasSubstr("needs 2 copies"));
}

TEST_F(ClusterStory, AnOutageOfTheLakeRunsOutNoLease) {
  for (Host& host : world.hosts) host.is_cut_from_lake = true;
  Rounds(100);
  EXPECT_TRUE(Send(a));
  b.is_cut_from_lake = false;
  Rounds(5);
  a.is_cut_from_lake = c.is_cut_from_lake = false;
  Rounds(30);
  EXPECT_EQ(LastFence(world.lake.records.nodes), 0);
  EXPECT_EQ(world.lake.rows.size(), 1);
}

TEST_F(ClusterStory, PeersMakeUpForALogThatLostItsEnd) {
  const auto copy = std::make_shared<MemoryDisk>();
  for (const std::string& name : a.disk->List()) copy->Open(name)->Write(0, a.disk->BytesOf(name));
  ASSERT_TRUE(Send(a));
  a.Crash(/*cuts_power=*/false);
  a.disk = copy;
  a.Start();
  a.node->Report();
  EXPECT_TRUE(journal.Read(world.lake.latest, /*is_fresh=*/true));
  Rounds(3);
  EXPECT_EQ(world.lake.rows.size(), 1);
  EXPECT_EQ(Recorded(a).member.closed_through, 1);
}

TEST_F(ClusterStory, ANodeWaitsOutWhatALongerLeaseHasReserved) {
  for (const auto& cluster : {std::optional(MemberOptions{.lease = 1s}), {}}) {
    a.node->Leave();
    a.options.cluster = cluster;
    a.Start();
    EXPECT_THAT(a.node->Refusal(), HasSubstr("still joining"));
    Rounds(3);
    EXPECT_EQ(a.node->Refusal(), "");
  }
}

TEST_F(ClusterStory, ANodeIsJudgedByItsOwnLeaseIfThatIsLonger) {
  a.node->Leave();
  a.options.cluster->lease = 40s;
  a.Start();
  a.is_paused = true;
  Rounds(38);
  EXPECT_TRUE(Recorded(a).is_live());
  Rounds(5);
  EXPECT_TRUE(Recorded(a).is_fenced());
}

TEST_F(ClusterStory, AMembersDrainedMarkOutlastsItsRanges) {
  ASSERT_TRUE(Send(a));
  Rounds(8);
  const SnapshotId drained_at = world.lake.latest;
  ASSERT_GT(drained_at, SnapshotId());
  for (int run = 0; run < 2; ++run) {
    a.Crash(/*cuts_power=*/false);
    a.Start();
    EXPECT_GE(Recorded(a).drained_at, drained_at);
    ASSERT_TRUE(Send(b));
    Rounds(30);
    ASSERT_TRUE(std::ranges::none_of(world.lake.records.ranges, [&](const DrainedRange& range) {
      return range.lane.origin.node == a.name;
    }));
    EXPECT_GE(Recorded(a).drained_at, drained_at);
    EXPECT_FALSE(journal.Read({}, /*is_fresh=*/true));
  }
}

TEST_F(ClusterStory, NeitherTheLogsNorTheLakesRecordsGrow) {
  const auto sizes_after_two_days = [&] {
    for (int hour = 0; hour < 48; ++hour) {
      for (Host& host : world.hosts) EXPECT_TRUE(Send(host, /*has_key=*/true));
      Rounds(6);
      world.chance.Sleep(1h);
      Rounds(1);
    }
    Rounds(20);
    size_t segments = 0;
    for (Host& host : world.hosts) segments += host.disk->List().size();
    return std::array{segments, world.lake.records.ranges.size(), world.lake.keys.size()};
  };
  const auto first = sizes_after_two_days();
  EXPECT_THAT(first, ElementsAre(testing::Le(6), testing::Le(3), testing::Le(26)));
  EXPECT_EQ(sizes_after_two_days(), first);
  EXPECT_TRUE(journal.Read(world.lake.latest, /*is_fresh=*/true));
}

}  // namespace
}  // namespace lochan::stream
