#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>

#include "stream/pieces.h"
#include "stream/records.h"
#include "stream/segment.h"

namespace lochan::stream {

// Batches that the lake does not have.
struct Backlog {
  int64_t batches = 0;
  int64_t rows = 0;
  int64_t weight = 0;
  // By this node's clock, which the times of arrival may be ahead of.
  Instant waiting_since = Instant::max();

  void Add(const Backlog& more);
};

struct LaneBacklog : Backlog {
  int64_t first = 0;
  int64_t last = 0;
  Instant relieved_at;  // When it last heard that another node had drained some.
};

using LaneFilter = std::function<bool(const Lane&)>;

// The oldest batches of some lanes, in the order of their arrival.
struct DrainPlan {
  struct Entry {
    size_t range = 0;
    BatchSummary summary;
    Location location;
  };

  std::vector<DrainedRange> ranges;  // Without their counts.
  std::vector<Entry> batches;
};

// Which batches a log holds, where, and which snapshots have them. A lane of another node has
// holes only where the lake has the batches. It does no I/O, and is not safe for threads.
class Holdings {
 public:
  // In the log's order.
  void Add(const BatchRecord& record, const Location& location, Instant now);
  // Zero for a lane that has had no batch.
  int64_t LastSequence(const Lane& lane) const;
  size_t own_lane_count() const { return own_lane_count_; }
  int64_t batch_count() const { return batch_count_; }
  void VisitBacklogs(const std::function<void(const Lane&, const LaneBacklog&)>& visit) const;

  // At least one batch, if there is any. No batch is yet to arrive here before `watermark`.
  DrainPlan Plan(const std::string& dataset, const LaneFilter& takes, int64_t most_weight,
                 Instant watermark) const;
  // By this node.
  void NoteDrained(std::span<const DrainedRange> ranges, Instant now);
  // By any node, as often as you like. A closed run's batches all count as drained.
  void NoteRecorded(const StreamRecords& records, Instant now);
  // The arrival of the oldest batch that came to this node, and that the lake does not have.
  std::optional<Instant> OldestUndrained() const;
  // The latest snapshot that it knows to have taken such a batch.
  SnapshotId last_own_drain() const { return last_own_drain_; }

  // Both give all that the snapshot is not known to have.
  std::vector<Piece> PiecesAfter(SnapshotId snapshot) const;
  std::vector<Listing> ListAfter(SnapshotId snapshot) const;
  // Empty unless it holds them all.
  std::optional<std::vector<Location>> Locate(const Piece& piece) const;
  // From that one on, until they come to so many bytes. None unless it holds the first.
  std::vector<Location> LocateFrom(const Lane& lane, int64_t first, int64_t bytes) const;

  // The first segment with a batch that is not in `snapshot`, or that was drained after `time`.
  std::optional<int64_t> FirstNeededSegment(SnapshotId snapshot, Instant time) const;
  SnapshotId LastDrainBefore(int64_t segment) const;
  bool HasDrainedBatchIn(int64_t segment) const;
  // It forgets the lanes of other origins that then have no batch.
  void ForgetBefore(int64_t segment, const Origin& own);
  // A reader of an earlier snapshot may need batches that are forgotten.
  SnapshotId horizon() const { return horizon_; }
  void RaiseHorizon(SnapshotId snapshot) { horizon_ = std::max(horizon_, snapshot); }
  // Of this node's runs that it has lanes of.
  std::optional<Origin> OldestOrigin() const;

 private:
  static constexpr SnapshotId kUndrained{INT64_MAX};

  struct Held : BatchSummary {
    Location location;
    Instant held_since;
    SnapshotId drained_at = kUndrained;  // It never falls along a lane.
  };
  struct Run {
    bool is_copy = false;
    std::deque<Held> batches;
    int64_t last_sequence = 0;
    LaneBacklog backlog;
  };
  struct SegmentUse {
    int64_t undrained = 0;
    std::optional<SnapshotId> drained_at;  // The latest.
    Instant drain_time;
  };

  template <typename AnyRun>
  static auto After(AnyRun& run, SnapshotId snapshot);
  std::ranges::subrange<std::deque<Held>::const_iterator> From(const Lane& lane,
                                                               int64_t first) const;
  // False if none was left to mark.
  bool MarkDrained(Run& run, int64_t last, SnapshotId snapshot, Instant now);

  std::map<Lane, Run> lanes_;
  std::map<int64_t, SegmentUse> segments_;
  size_t own_lane_count_ = 0;
  int64_t batch_count_ = 0;
  SnapshotId horizon_;
  SnapshotId last_own_drain_;
};

}  // namespace lochan::stream
