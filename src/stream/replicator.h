#pragma once

#include <condition_variable>
#include <mutex>
#include <set>
#include <stop_token>

#include "stream/placement.h"
#include "stream/store.h"

namespace lochan::stream {

// Gets one run's batches onto its peers, and knows when they have their copies. It sends nothing
// and keeps no time: for each peer, whoever runs it takes the Next() shipment, carries it, and
// tells of the reply, or that none came. Safe to use from any thread.
class Replicator {
 public:
  // `copies` counts the run's own.
  Replicator(Store& store, Origin origin, std::string zone, int64_t copies);

  // The live members but itself, each with its zone. A receipt from any other no longer counts.
  void SetPeers(const std::map<Origin, std::string>& zones);
  // Once the batch is synced here.
  void NoteStored(const StreamPartition& partition, int64_t sequence);
  void NoteDrained(std::span<const DrainedRange> ranges);
  // From now on, no batch is safe that is not yet.
  void Close();

  // Whether it may be acknowledged: it has its copies, or is in the lake.
  bool IsSafe(const StreamPartition& partition, int64_t sequence) const;
  bool AwaitSafe(const StreamPartition& partition, int64_t sequence,
                 std::chrono::microseconds longest) const;

  struct Shipment {
    Origin peer;
    std::vector<StreamPartition> partitions;
    std::string forward;
  };
  // Until the peer is owed a batch.
  void AwaitWork(const Origin& peer, std::chrono::microseconds longest,
                 const std::stop_token& stop);
  // It has no batch if none is owed, or while the peer is in trouble.
  Shipment Next(const Origin& peer);
  void NoteReply(const Shipment& shipment, std::string_view reply);
  // The next on the ring stands in for the peer, until that has answered and caught up.
  void NoteFailure(const Origin& peer, std::string why);

  // Why the peer is passed over. Empty if it is not.
  std::string TroubleWith(const Origin& peer) const;
  // Why no new batch could get its copies. Empty if one could.
  std::string Refusal() const;
  struct Status {
    int64_t peers = 0;
    int64_t well_peers = 0;
    int64_t missing_copies = 0;  // The copies that its undrained batches lack on those.
  };
  Status status() const;

 private:
  struct Outbox {
    int64_t last = 0;
    int64_t drained = 0;
    int64_t safe = 0;
    std::map<Origin, int64_t> receipts;

    int64_t ReachedBy(const Origin& peer) const;
  };
  struct Peer {
    std::string zone;
    std::string trouble = "It has not answered yet";
    std::set<StreamPartition> owed;
    StreamPartition last_served;  // So that a lane that is far behind starves no other.
    std::condition_variable_any is_owed;
  };

  // These want `mutex_` held.
  void Plan(const StreamPartition& partition, const Outbox& outbox);
  void PlanAnew();
  void RaiseSafe(Outbox& outbox);
  void SetTrouble(Peer& peer, std::string trouble);
  bool IsSafeAlready(const StreamPartition& partition, int64_t sequence) const;

  Store& store_;
  Origin origin_;
  Site site_;
  int64_t copies_;

  mutable std::mutex mutex_;
  mutable std::condition_variable became_safe_;
  bool is_closed_ = false;
  std::map<StreamPartition, Outbox> outboxes_;
  std::map<Origin, std::shared_ptr<Peer>> peers_;
};

}  // namespace lochan::stream
