#pragma once

#include <atomic>

#include "stream/archive.h"
#include "stream/member.h"

namespace lochan::stream {

struct NodeOptions {
  StoreLimits limits;
  std::chrono::microseconds window = std::chrono::seconds(60);  // The longest wait for a drain.
  int64_t drain_weight = int64_t{64} << 20U;  // One drain takes this much, and need not wait.
  bool salvages = false;                      // See Log::Recovery.
  std::optional<MemberOptions> cluster;
};

// A store's dealings with its lake and its peers. It starts no thread: whoever runs it calls
// Drain(), Report() and the store's Tidy() over and over, each from one thread, and carries the
// shipments of the member's replicator. The rest is safe from any thread.
class Node final : public HotSource {
 public:
  // Recovers the log, and joins the lake as a new incarnation that others find at `address`.
  Node(Disk& disk, Archive& archive, Environment& environment, const NodeOptions& options,
       std::string address);

  Store& store() { return store_; }
  // Null outside a cluster.
  Member* member() { return member_ ? &*member_ : nullptr; }
  const Origin& origin() const { return origin_; }
  const std::string& address() const { return address_; }
  // What a salvage passed over. It is on record in the lake as a loss, if it may have been one.
  const std::vector<std::string>& damage() const { return damage_; }
  // Its lease ran out, another run has taken its place, or its rows were declared lost. It takes no
  // more batches.
  bool is_fenced() const { return is_fenced_; }

  // Returns once the batch may be acknowledged. It throws as Store::Append() does.
  Receipt Accept(const Submission& submission);
  // The same in two steps, of which neither waits for a peer.
  Receipt Submit(const Submission& submission);
  bool IsSafe(const StreamPartition& partition, const Receipt& receipt) const;
  // Why it takes no batch, if it does not.
  std::string Refusal() const;
  // Gives the reply, which may be a refusal.
  std::string AnswerForward(const Origin& sender, std::string_view forward);

  Manifest Pin(SnapshotId snapshot, bool is_fresh) override;
  std::vector<std::string> Read(uint64_t pin, const Piece& piece) override {
    return store_.Read(pin, piece);
  }
  void Release(uint64_t pin) override { store_.Release(pin); }

  // The longest waiting first.
  std::vector<std::string> DueDatasets() const;
  enum class Scope : uint8_t {
    kOwn,  // Those that arrived here.
    kDue,  // In a cluster, those that no other node is to drain.
    kAll,
  };
  // Takes the oldest of the dataset's batches into the lake, and gives their rows.
  int64_t Drain(const std::string& dataset, Scope scope = Scope::kDue);
  // Gives the lake the node's watermark, and clears out records that have served. In a cluster it
  // is the heartbeat, and how the node hears of its peers and their drains.
  void Report();
  // Takes no more batches, drains all, and tells the lake that readers can do without the node.
  void Leave();
  // Takes no more batches, and acknowledges none that still lacks a copy.
  void Close(const std::string& reason);

 private:
  void Join(const StreamRecords& recorded);
  std::string RefusalOfCluster() const;
  int64_t DrainOnce(const std::string& dataset, Scope scope);
  void Reconcile();
  // These want `reporting_` held.
  StreamRecords LoadAndLearn();
  void StoreReport();

  Archive& archive_;
  Environment& environment_;
  NodeOptions options_;
  std::vector<std::string> damage_;
  Store store_;
  Origin origin_;
  std::string address_;
  std::optional<Member> member_;
  Instant opens_at_;
  std::atomic<bool> is_fenced_ = false;
  bool may_be_behind_ = false;  // A failed commit may have landed.

  std::mutex reporting_;
  bool may_hold_rows_ = true;
};

}  // namespace lochan::stream
