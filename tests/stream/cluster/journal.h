#pragma once

#include "stream/cluster/world.h"

namespace lochan::stream {

// What senders were told, and the promises that follow from it. It throws BrokenPromise.
class Journal {
 public:
  explicit Journal(World& world) : world_(world) {}

  // A batch has one row, whose id it gives.
  int64_t Compose(const StreamPartition& partition, bool has_key, size_t padding = 0);
  int64_t size() const { return std::ssize(batches_); }
  // It has a key, or has only ever been refused.
  bool MayRetry(int64_t id) const { return batches_.at(id).key || !batches_.at(id).may_be_stored; }
  bool IsAcknowledged(int64_t id) const;

  // False if it is refused at once. Otherwise the sender waits.
  bool Send(int64_t id, Host& host);
  // Hears the acknowledgements that are due, and checks that each has its copies.
  void Listen();
  void GiveUpOnOne();
  // Before the host gets a new one. False if that was the last copy of an acknowledged row.
  bool NoteWipe(Host& host);

  // Reads, and checks the answer. True if it was complete.
  bool Read(SnapshotId snapshot, bool is_fresh, const std::set<size_t>& unreachable = {});

 private:
  // Of a row's arrival, in any read that begins from now on.
  struct Bounds {
    Instant earliest;                 // The latest watermark of a read that lacked it.
    Instant latest = Instant::max();  // That of its first try, if acknowledged before any other.
  };
  struct Sent {
    StreamPartition partition;
    std::string batch;
    std::optional<BatchKey> key;
    bool may_be_stored = false;
    int tries = 0;
    Bounds bounds;
  };
  struct Try {
    int64_t id = 0;
    Host* host = nullptr;
    Origin origin;
    Receipt receipt;
    std::string record;  // But for its kind. Empty if the lake had it already.
    Instant arrival = Instant::max();
    bool is_destroyed = false;
  };

  // What was so when a read began. It may still see a row that was never acknowledged, and that a
  // later read has done without.
  struct Outset {
    size_t acknowledged = 0;
    std::vector<Bounds> bounds;  // By id.
  };

  bool IsInLake(int64_t id) const;
  bool IsExcused(const Try& acknowledged, const StreamRecords& records) const;
  void Acknowledge(const Try& answered);
  bool Judge(World::View& view, const std::string& dataset, const Outset& outset);

  World& world_;
  std::deque<Sent> batches_;
  std::vector<Try> waiting_;
  std::vector<Try> acknowledged_;
  std::vector<std::shared_ptr<MemoryDisk>> wiped_;
  std::map<std::string, Instant> watermarks_;  // The latest of each dataset.
};

}  // namespace lochan::stream
