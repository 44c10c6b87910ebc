#include "stream/merged_lanes.h"

#include <algorithm>
#include <utility>

namespace lochan::stream {

MergedLanes::MergedLanes(const StreamRecords& records, SnapshotId snapshot)
    : records_(records), drained_(CoverageAt(records.ranges, SnapshotId{INT64_MAX})) {
  for (const DrainedRange& range : records.ranges) {
    if (range.snapshot <= snapshot) continue;
    int64_t& first = first_later_.try_emplace(range.lane, range.first).first->second;
    first = std::min(first, range.first);
  }
}

// Counted back from the present, so that a range which has been removed can double no row.
MergedLanes::Bounds MergedLanes::BoundsOf(const Lane& lane) const {
  const auto drained = drained_.find(lane);
  const int64_t last_drained = drained == drained_.end() ? 0 : drained->second;
  const auto later = first_later_.find(lane);
  return {later == first_later_.end() ? last_drained + 1 : later->second,
          records_.IsClosed(lane.origin) ? last_drained : INT64_MAX};
}

void MergedLanes::Add(size_t holder, const Listing& listing) {
  const Bounds bounds = BoundsOf(listing.lane);
  std::vector<MergedBatch> before = std::exchange(lanes_[listing.lane], {});
  std::vector<MergedBatch>& merged = lanes_[listing.lane];
  auto known = before.begin();
  for (const BatchSummary& batch : listing.batches) {
    if (batch.sequence < bounds.first || batch.sequence > bounds.last) continue;
    while (known != before.end() && known->sequence <= batch.sequence)
      merged.push_back(std::move(*known++));
    if (merged.empty() || merged.back().sequence != batch.sequence) merged.push_back({batch});
    merged.back().holders.push_back(holder);
    merged.back().is_repeat |= batch.is_repeat;
    has_keys_ |= batch.key.has_value();
  }
  std::move(known, before.end(), std::back_inserter(merged));
}

void MergedLanes::MarkRepeats(const DrainedKeys& drained) {
  std::vector<MergedBatch*> keyed;
  for (auto& [lane, batches] : lanes_) {
    for (MergedBatch& batch : batches) {
      if (batch.key && !batch.is_repeat) keyed.push_back(&batch);
    }
  }
  std::ranges::stable_sort(keyed, {}, &MergedBatch::arrival);
  DrainedKeys kept;
  for (MergedBatch* batch : keyed) {
    const KeyedArrival arrival{*batch->key, batch->arrival};
    batch->is_repeat = drained.IsRepeated(arrival) || kept.IsRepeated(arrival);
    if (!batch->is_repeat) kept.Add(arrival);
  }
}

bool MergedLanes::HasAllOf(const DrainedRange& range) const {
  const auto lane = lanes_.find(range.lane);
  if (lane == lanes_.end()) return false;
  const auto& batches = lane->second;
  return std::ranges::upper_bound(batches, range.last, {}, &MergedBatch::sequence) -
             std::ranges::lower_bound(batches, range.first, {}, &MergedBatch::sequence) ==
         range.last - range.first + 1;
}

}  // namespace lochan::stream
