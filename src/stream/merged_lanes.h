#pragma once

#include <map>
#include <span>
#include <vector>

#include "stream/pieces.h"

namespace lochan::stream {

struct MergedBatch : BatchSummary {
  std::vector<size_t> holders;  // In the order in which they were added.
};

// The batches that a snapshot lacks, each once, from the listings of several members.
class MergedLanes {
 public:
  MergedLanes(const StreamRecords& records, SnapshotId snapshot);

  void Add(size_t holder, const Listing& listing);
  // Of batches with one key it leaves the first to arrive, or none if it is among `drained`.
  void MarkRepeats(const DrainedKeys& drained);

  const std::map<Lane, std::vector<MergedBatch>>& lanes() const { return lanes_; }
  bool HasKeys() const { return has_keys_; }
  bool HasAllOf(const DrainedRange& range) const;

 private:
  // The sequences that count, both included.
  struct Bounds {
    int64_t first = 1;
    int64_t last = INT64_MAX;
  };
  Bounds BoundsOf(const Lane& lane) const;

  const StreamRecords& records_;
  std::map<Lane, int64_t> drained_;      // By now.
  std::map<Lane, int64_t> first_later_;  // That was drained after the snapshot.
  std::map<Lane, std::vector<MergedBatch>> lanes_;
  bool has_keys_ = false;
};

}  // namespace lochan::stream
