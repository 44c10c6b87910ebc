#include "core/streams.h"

#include <algorithm>
#include <set>

#include "core/conflicts.h"

namespace lochan {
namespace {

// A lane's last range says how far it is drained, and a partition's last has its totals.
template <typename IsSettled, typename IsOver>
std::vector<DrainedRange> Superseded(std::span<const DrainedRange> ranges, IsSettled is_settled,
                                     IsOver is_over) {
  std::vector<DrainedRange> settled;
  std::ranges::copy_if(ranges, std::back_inserter(settled), is_settled);
  std::ranges::sort(settled, std::greater(), [](const DrainedRange& range) {
    return std::tie(range.lane.partition, range.snapshot, range.entry);
  });
  std::vector<DrainedRange> superseded;
  std::set<Origin> later;
  for (size_t i = 0; i < settled.size(); ++i) {
    const Lane& lane = settled[i].lane;
    if (i > 0 && lane.partition != settled[i - 1].lane.partition) later.clear();
    if (later.contains(lane.origin) || (!later.empty() && is_over(lane.origin)))
      superseded.push_back(settled[i]);
    later.insert(lane.origin);
  }
  return superseded;
}

void CheckKeysAreNew(const PackedKeys& keys, std::span<const PackedKeys> later_keys) {
  if (later_keys.empty()) return;
  DrainedKeys drained;
  for (const PackedKeys& pack : later_keys) drained.Add(pack);
  for (const KeyedArrival& batch : keys.Unpack()) {
    if (drained.IsRepeated(batch))
      ThrowConflict("attempting to drain a batch whose retry another transaction has drained");
  }
}

}  // namespace

const StreamNode* StreamRecords::FindNode(const std::string& node) const {
  const auto found =
      std::ranges::find_if(nodes, [&](const StreamNode& one) { return one.origin.node == node; });
  return found == nodes.end() ? nullptr : &*found;
}

bool StreamRecords::IsClosed(const Origin& origin) const {
  const StreamNode* node = FindNode(origin.node);
  return node != nullptr && origin.incarnation <= node->member.closed_through;
}

SnapshotId StreamRecords::LastDrain() const {
  SnapshotId last;
  for (const DrainedRange& range : ranges) last = std::max(last, range.snapshot);
  return last;
}

std::map<Lane, int64_t> CoverageAt(std::span<const DrainedRange> ranges, SnapshotId snapshot) {
  std::map<Lane, int64_t> coverage;
  for (const DrainedRange& range : ranges) {
    if (range.snapshot > snapshot) continue;
    int64_t& last = coverage[range.lane];
    last = std::max(last, range.last);
  }
  return coverage;
}

Instant DrainedWatermark(const StreamNode& node, std::span<const DrainedRange> ranges,
                         const std::string& dataset, SnapshotId snapshot) {
  Instant watermark = node.drained_at <= snapshot ? node.watermark : Instant();
  for (const DrainedRange& range : ranges) {
    if (range.snapshot <= snapshot && range.lane.origin.node == node.origin.node &&
        range.lane.partition.dataset == dataset)
      watermark = std::max(watermark, range.watermark);
  }
  return watermark;
}

Drain AdmitDrain(Drain drain, const StreamRecords& recorded,
                 std::span<const PackedKeys> later_keys) {
  const StreamNode* node = recorded.FindNode(drain.drainer.node);
  if (node == nullptr || node->origin != drain.drainer || !node->may_hold_rows || node->is_fenced())
    ThrowConflict("attempting to drain, but the lake no longer counts on this run of the node");
  CheckKeysAreNew(drain.keys, later_keys);

  const auto coverage = CoverageAt(recorded.ranges, SnapshotId{INT64_MAX});
  std::map<StreamPartition, std::pair<int64_t, int64_t>> totals;
  for (const DrainedRange& range : recorded.ranges) {
    auto& total = totals[range.lane.partition];
    total = std::max(total, {range.rows, range.late_rows});
  }
  for (int64_t entry = 0; DrainedRange& range : drain.ranges) {
    const auto covered = coverage.find(range.lane);
    if ((covered != coverage.end() && covered->second >= range.first) ||
        recorded.IsClosed(range.lane.origin))
      ThrowConflict("attempting to drain batches that another transaction has drained");
    auto& [rows, late_rows] = totals[range.lane.partition];
    range.rows = rows += range.rows;
    range.late_rows = late_rows += range.late_rows;
    range.entry = entry++;
  }
  return drain;
}

SnapshotId PlaceRepeats(Drain& drain, const StreamRecords& records) {
  const SnapshotId snapshot = records.LastDrain();
  int64_t entry = 0;
  for (const DrainedRange& range : records.ranges) {
    if (range.snapshot == snapshot) entry = std::max(entry, range.entry);
  }
  for (DrainedRange& range : drain.ranges) range.entry = ++entry;
  return snapshot;
}

std::vector<DrainedRange> ObsoleteRanges(std::span<const DrainedRange> ranges,
                                         const Origin& oldest_held, SnapshotId horizon) {
  return Superseded(
      ranges,
      [&](const DrainedRange& range) {
        return range.snapshot <= horizon && range.lane.origin.node == oldest_held.node;
      },
      [&](const Origin& origin) { return origin < oldest_held; });
}

std::vector<DrainedRange> ObsoleteClusterRanges(const StreamRecords& records, SnapshotId horizon) {
  return Superseded(
      records.ranges,
      [&](const DrainedRange& range) {
        const StreamNode* node = records.FindNode(range.lane.origin.node);
        return range.snapshot <= horizon && node != nullptr &&
               range.lane.origin.incarnation <= node->member.incarnation;
      },
      [&](const Origin& origin) { return records.IsClosed(origin); });
}

}  // namespace lochan
