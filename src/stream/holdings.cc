#include "stream/holdings.h"

#include <algorithm>
#include <queue>
#include <ranges>

namespace lochan::stream {
namespace {

constexpr SnapshotId kAnySnapshot{INT64_MAX - 1};

// What a batch costs whoever reads it: its values, and a little for itself and each row.
int64_t WeightOf(const Batch& batch, const Location& location) {
  constexpr int64_t kOfBatch = 1024;
  constexpr int64_t kOfRow = 64;
  return std::max(batch.weight, location.size) + kOfBatch + (kOfRow * batch.rows);
}

}  // namespace

template <typename AnyRun>
auto Holdings::After(AnyRun& run, SnapshotId snapshot) {
  return std::ranges::subrange(
      std::ranges::upper_bound(run.batches, snapshot, {}, &Held::drained_at), run.batches.end());
}

void Backlog::Add(const Backlog& more) {
  batches += more.batches;
  rows += more.rows;
  weight += more.weight;
  waiting_since = std::min(waiting_since, more.waiting_since);
}

void Holdings::Add(const BatchRecord& record, const Location& location, Instant now) {
  const Batch batch = ParseBatch(record.batch);
  ByteReader::Require(record.sequence > LastSequence(record.lane));
  const auto [entry, is_new] = lanes_.try_emplace(record.lane, Run{.is_copy = record.is_copy});
  if (is_new && !record.is_copy) ++own_lane_count_;
  Run& run = entry->second;
  run.batches.push_back({{record.sequence, record.time, batch.rows, location.size,
                          WeightOf(batch, location), TimesOf(batch, record.time), record.key},
                         location,
                         now});
  if (run.backlog.batches == 0) run.backlog.first = record.sequence;
  run.backlog.last = run.last_sequence = record.sequence;
  run.backlog.Add({1, batch.rows, run.batches.back().weight, now});
  ++segments_[location.segment].undrained;
  ++batch_count_;
}

int64_t Holdings::LastSequence(const Lane& lane) const {
  const auto found = lanes_.find(lane);
  return found == lanes_.end() ? 0 : found->second.last_sequence;
}

void Holdings::VisitBacklogs(
    const std::function<void(const Lane&, const LaneBacklog&)>& visit) const {
  for (const auto& [lane, run] : lanes_) {
    if (run.backlog.batches > 0) visit(lane, run.backlog);
  }
}

DrainPlan Holdings::Plan(const std::string& dataset, const LaneFilter& takes, int64_t most_weight,
                         Instant watermark) const {
  struct Head {
    const Lane* lane;
    bool is_copy;
    std::ranges::subrange<std::deque<Held>::const_iterator> rest;
    std::optional<size_t> range;
    bool operator<(const Head& other) const { return rest[0].arrival > other.rest[0].arrival; }
  };
  const auto leave_out = [&](const Head& head) {
    if (!head.is_copy) watermark = std::min(watermark, head.rest[0].arrival);
  };
  std::priority_queue<Head> heads;
  for (auto lane = lanes_.lower_bound({{dataset, "", INT64_MIN}, {}});
       lane != lanes_.end() && lane->first.partition.dataset == dataset; ++lane) {
    const Head head{&lane->first, lane->second.is_copy, After(lane->second, kAnySnapshot)};
    if (!head.rest.empty()) takes(lane->first) ? heads.push(head) : leave_out(head);
  }
  DrainPlan plan;
  for (int64_t weight = 0; !heads.empty();) {
    Head head = heads.top();
    const Held& batch = head.rest[0];
    weight += batch.weight;
    if (weight > most_weight && !plan.batches.empty()) break;
    if (!head.range) {
      head.range = plan.ranges.size();
      plan.ranges.push_back({*head.lane, batch.sequence});
    }
    plan.batches.push_back({*head.range, static_cast<const BatchSummary&>(batch), batch.location});
    plan.ranges[*head.range].last = batch.sequence;
    plan.ranges[*head.range].last_arrival = batch.arrival;
    heads.pop();
    if (!head.rest.advance(1).empty()) heads.push(head);
  }
  for (; !heads.empty(); heads.pop()) leave_out(heads.top());
  // Only the node that a lane's batches come to can promise that no earlier one will.
  for (DrainedRange& range : plan.ranges) {
    if (!lanes_.at(range.lane).is_copy) range.watermark = watermark;
  }
  return plan;
}

bool Holdings::MarkDrained(Run& run, int64_t last, SnapshotId snapshot, Instant now) {
  LaneBacklog& backlog = run.backlog;
  if (backlog.batches == 0 || backlog.first > last) return false;
  auto rest = After(run, kAnySnapshot);
  if (rest.begin() != run.batches.begin())
    snapshot = std::max(snapshot, std::prev(rest.begin())->drained_at);
  for (; !rest.empty() && rest[0].sequence <= last; rest.advance(1)) {
    Held& batch = rest[0];
    batch.drained_at = snapshot;
    SegmentUse& use = segments_.at(batch.location.segment);
    use = {use.undrained - 1, std::max<std::optional<SnapshotId>>(use.drained_at, snapshot), now};
    backlog.Add({-1, -batch.rows, -batch.weight});
  }
  backlog.first = rest.empty() ? 0 : rest[0].sequence;
  backlog.waiting_since = rest.empty() ? Instant::max() : rest[0].held_since;
  if (!run.is_copy) last_own_drain_ = std::max(last_own_drain_, snapshot);
  return true;
}

void Holdings::NoteDrained(std::span<const DrainedRange> ranges, Instant now) {
  for (const DrainedRange& range : ranges) {
    if (const auto run = lanes_.find(range.lane); run != lanes_.end())
      MarkDrained(run->second, range.last, range.snapshot, now);
  }
}

void Holdings::NoteRecorded(const StreamRecords& records, Instant now) {
  std::vector<const DrainedRange*> ordered;
  ordered.reserve(records.ranges.size());
  for (const DrainedRange& range : records.ranges) ordered.push_back(&range);
  std::ranges::sort(ordered, {}, &DrainedRange::snapshot);
  for (const DrainedRange* range : ordered) {
    const auto run = lanes_.find(range->lane);
    if (run != lanes_.end() && MarkDrained(run->second, range->last, range->snapshot, now))
      run->second.backlog.relieved_at = now;
  }
  const SnapshotId last_drain = records.LastDrain();
  for (auto& [lane, run] : lanes_) {
    if (run.backlog.batches > 0 && records.IsClosed(lane.origin))
      MarkDrained(run, INT64_MAX, last_drain, now);
  }
}

std::optional<Instant> Holdings::OldestUndrained() const {
  std::optional<Instant> oldest;
  for (const auto& [lane, run] : lanes_) {
    if (const auto rest = After(run, kAnySnapshot); !run.is_copy && !rest.empty())
      oldest = std::min(rest[0].arrival, oldest.value_or(Instant::max()));
  }
  return oldest;
}

std::vector<Piece> Holdings::PiecesAfter(SnapshotId snapshot) const {
  std::vector<Piece> pieces;
  for (const auto& [lane, run] : lanes_) {
    PieceMaker maker(lane, pieces);
    for (const Held& batch : After(run, std::min(snapshot, kAnySnapshot))) maker.Add(batch);
  }
  return pieces;
}

std::vector<Listing> Holdings::ListAfter(SnapshotId snapshot) const {
  std::vector<Listing> listings;
  for (const auto& [lane, run] : lanes_) {
    if (const auto rest = After(run, std::min(snapshot, kAnySnapshot)); !rest.empty())
      listings.push_back({lane, {rest.begin(), rest.end()}});
  }
  return listings;
}

std::ranges::subrange<std::deque<Holdings::Held>::const_iterator> Holdings::From(
    const Lane& lane, int64_t first) const {
  const auto run = lanes_.find(lane);
  if (run == lanes_.end()) return {};
  const auto& batches = run->second.batches;
  return {std::ranges::lower_bound(batches, first, {}, &Held::sequence), batches.end()};
}

std::optional<std::vector<Location>> Holdings::Locate(const Piece& piece) const {
  auto rest = From(piece.lane, piece.first);
  std::vector<Location> locations;
  int64_t weight = 0;
  for (int64_t sequence = piece.first; sequence <= piece.last; ++sequence, rest.advance(1)) {
    if (rest.empty() || rest[0].sequence != sequence) return std::nullopt;
    weight += rest[0].weight;
    ByteReader::Require(weight <= Piece::kMostWeight || locations.empty());
    locations.push_back(rest[0].location);
  }
  return locations;
}

std::vector<Location> Holdings::LocateFrom(const Lane& lane, int64_t first, int64_t bytes) const {
  std::vector<Location> locations;
  for (const Held& batch : From(lane, first)) {
    if (bytes <= 0 || batch.sequence != first + std::ssize(locations)) break;
    locations.push_back(batch.location);
    bytes -= batch.bytes;
  }
  return locations;
}

std::optional<int64_t> Holdings::FirstNeededSegment(SnapshotId snapshot, Instant time) const {
  for (const auto& [segment, use] : segments_) {
    if (use.undrained > 0 || use.drained_at > snapshot || use.drain_time > time) return segment;
  }
  return std::nullopt;
}

SnapshotId Holdings::LastDrainBefore(int64_t segment) const {
  SnapshotId last;
  for (auto use = segments_.begin(); use != segments_.lower_bound(segment); ++use)
    last = std::max(last, use->second.drained_at.value_or(last));
  return last;
}

bool Holdings::HasDrainedBatchIn(int64_t segment) const {
  const auto found = segments_.find(segment);
  return found != segments_.end() && found->second.drained_at;
}

void Holdings::ForgetBefore(int64_t segment, const Origin& own) {
  for (auto lane = lanes_.begin(); lane != lanes_.end();) {
    auto& batches = lane->second.batches;
    for (; !batches.empty() && batches[0].location.segment < segment; batches.pop_front()) {
      Check(batches[0].drained_at <= horizon_);
      --batch_count_;
    }
    const bool is_over = batches.empty() && lane->first.origin != own;
    if (is_over && !lane->second.is_copy) --own_lane_count_;
    lane = is_over ? lanes_.erase(lane) : std::next(lane);
  }
  segments_.erase(segments_.begin(), segments_.lower_bound(segment));
}

std::optional<Origin> Holdings::OldestOrigin() const {
  std::optional<Origin> oldest;
  for (const auto& [lane, run] : lanes_) {
    if (!run.is_copy) oldest = std::min(lane.origin, oldest.value_or(lane.origin));
  }
  return oldest;
}

}  // namespace lochan::stream
