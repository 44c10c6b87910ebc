#pragma once

#include <map>
#include <optional>

#include "stream/memory_archive.h"
#include "stream/memory_disk.h"
#include "stream/node.h"
#include "stream/promises.h"

namespace lochan::stream {

// A node on a disk and a lake in memory, with senders and readers, on one thread. A seed picks what
// happens. It throws BrokenPromise.
class Simulation {
 public:
  explicit Simulation(uint64_t seed);

  MemoryDisk& disk() { return disk_; }
  MemoryArchive& archive() { return archive_; }
  SeededEnvironment& chance() { return chance_; }

  // One thing happens, and then a reader checks all that has been promised.
  void Step();
  // With no more faults, the node starts, drains and leaves, and the lake alone must be right.
  void Finish();

  struct Counts {
    int64_t acknowledged = 0;
    int64_t duplicates = 0;
    int64_t unknown = 0;
    int64_t reads = 0;
    int64_t too_old = 0;
  };
  const Counts& counts() const { return counts_; }

 private:
  enum class Fate : uint8_t { kRefused, kUnknown, kAcknowledged };
  struct Sent {
    StreamPartition partition;
    std::string batch;
    std::optional<BatchKey> key;
    Fate fate = Fate::kRefused;
  };

  void Act();
  void Send(Sent& sent);
  void SendNew();
  void SendAgain();
  void Crash(bool cuts_power);
  void Read(SnapshotId snapshot, bool is_fresh);
  void Judge(const std::vector<Row>& rows, Instant watermark);

  SeededEnvironment chance_;
  MemoryDisk disk_;
  MemoryArchive archive_{disk_.faults};
  NodeOptions options_;
  std::optional<Node> node_;
  std::vector<Sent> sent_;  // A batch has one row, whose id is its place here.
  // No row may turn up later that arrived before the watermark of a read that lacked it.
  Instant promised_;
  std::set<int64_t> seen_;
  Counts counts_;
};

}  // namespace lochan::stream
