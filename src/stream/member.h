#pragma once

#include "core/membership.h"
#include "stream/replicator.h"

namespace lochan::stream {

struct MemberOptions {
  static constexpr int kBeatsInLease = 10;
  static constexpr std::chrono::minutes kLongestLease{10};

  int64_t copies = 2;
  std::chrono::microseconds lease = std::chrono::seconds(10);
  // As in Membership.
  std::string zone;
  std::string public_key;
  std::string key_pin;
  bool does_upkeep = false;

  std::chrono::microseconds beat() const { return lease / kBeatsInLease; }
  // How far ahead a heartbeat reserves time, and so the longest that a new member waits.
  std::chrono::microseconds lead() const { return 3 * beat(); }
};

// A node's part in a cluster: who its peers are, what it is to drain, and what its heartbeats say.
// Learn(), Complete() and NoteReported() are for one thread at a time, and the rest for any.
class Member {
 public:
  // `earlier_copies` is what the batches of the node's earlier runs may have. Ranges are kept for
  // readers until `grace` has passed.
  Member(Store& store, Environment& environment, const MemberOptions& options, Origin origin,
         int64_t earlier_copies, std::chrono::microseconds grace);

  Replicator& replicator() { return replicator_; }
  const Replicator& replicator() const { return replicator_; }
  // What it joins as.
  Membership Introduction() const;

  // Takes in the lake's records, in the order in which they were loaded.
  void Learn(const StreamRecords& records);
  // Makes a heartbeat of the report, by the records that it last learned.
  void Complete(NodeReport& report, const StreamRecords& records);
  void NoteReported(const NodeReport& report);

  // The live members but itself.
  std::vector<StreamNode> Peers() const;
  // True for one of those that would, as far as they agree on the members.
  bool LeadsUpkeep() const;

  // Any holder may drain a lane. They take turns so as not to waste each other's work.
  enum class Duty : uint8_t {
    kAtOnce,  // Its batches are short of a copy, or hold up a takeover.
    kOwner,
    kFirstReserve,  // They arrived here.
    kSecondReserve,
  };
  Duty DutyTo(const Lane& lane, const LaneBacklog& backlog) const;

 private:
  struct Watch {
    int64_t beats = 0;
    int misses = 0;  // Our own heartbeats since, which no clock and no outage of the catalog skews.
    std::chrono::microseconds lease{};  // The longer of its own and ours.
  };
  // The batches to drain before it has cleared a fence, by the last of each lane.
  struct Cut {
    int64_t fence = 0;
    std::map<Lane, int64_t> lasts;
  };
  template <typename T>
  struct Dated {
    Instant time;
    T value;
  };

  void CutForFence(const StreamRecords& records);
  void AddCleaning(NodeReport& report, const StreamRecords& records);
  bool IsInCut(const Lane& lane, const LaneBacklog& backlog) const;

  Store& store_;
  Environment& environment_;
  MemberOptions options_;
  Origin origin_;
  int64_t earlier_copies_;
  std::chrono::microseconds grace_;
  Replicator replicator_;

  std::map<Origin, Watch> watches_;
  int64_t cleared_ = 0;
  std::optional<Dated<SnapshotId>> next_horizon_;
  std::optional<Dated<Instant>> next_oldest_key_;

  mutable std::mutex mutex_;  // Guards changes to the rest, and reads from other threads.
  std::vector<StreamNode> live_;
  std::vector<Site> sites_;  // Of the same.
  Cut cut_;
};

}  // namespace lochan::stream
