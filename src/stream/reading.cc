#include "stream/reading.h"

#include <algorithm>

#include "core/membership.h"
#include "stream/records.h"

namespace lochan::stream {
namespace {

// Leaves out the batches up to `covered`, which takes a look at the others.
void CutPiece(HeldPiece& piece, int64_t covered) {
  piece.first = covered + 1;
  piece.rows = piece.times.late_rows = 0;
  for (const std::string& bytes : piece.Read()) {
    const BatchRecord record = DecodeBatchRecord(bytes);
    const Batch batch = ParseBatch(record.batch);
    piece.rows += batch.rows;
    piece.times.late_rows += TimesOf(batch, record.time).late_rows;
  }
}

}  // namespace

std::vector<std::string> HeldPiece::Read() const {
  for (size_t i = 0;; ++i) {
    try {
      return holders.at(i).source->Read(holders[i].pin, *this);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled || i + 1 == holders.size()) throw;
    }
  }
}

Reading::Reading(StreamRecords records, SnapshotId snapshot)
    : records_(std::move(records)), snapshot_(snapshot) {
  for (const StreamNode& node : records_.nodes) horizon_ = std::max(horizon_, node.member.horizon);
}

void Reading::Hear(const StreamNode& node, HotSource& source, Manifest manifest) {
  if (manifest.origin.node != node.origin.node || manifest.origin < node.origin)
    throw Error(ErrorKind::kUnavailable, "another node has its address");
  const Holder holder{&source, manifest.pin};
  std::vector<HeldPiece> taken;
  auto coverage = CoverageAt(records_.ranges, snapshot_);
  for (const Piece& listed : manifest.pieces) {
    const int64_t covered = coverage[listed.lane];
    if (listed.last <= covered) continue;
    taken.push_back({listed, {holder}});
    if (listed.first <= covered) CutPiece(taken.back(), covered);
  }
  for (HeldPiece& piece : taken) pieces_[piece.lane.partition.dataset].push_back(std::move(piece));
  answers_.push_back({node.origin.node, holder, manifest.watermark, std::move(manifest.listings),
                      manifest.keys_known_through, std::move(manifest.refusal)});
}

void Reading::Miss(const StreamNode& node, const Error& failure) {
  failures_.insert_or_assign(node.origin.node, failure);
}

const Reading::Answer* Reading::AnswerOf(const std::string& node) const {
  const auto found = std::ranges::find(answers_, node, &Answer::node);
  return found == answers_.end() ? nullptr : &*found;
}

const Error* Reading::FailureOf(const StreamNode& node) const {
  const auto found = failures_.find(node.origin.node);
  return found == failures_.end() ? nullptr : &found->second;
}

std::string Reading::RefusalOf(const StreamNode& node) const {
  const Answer* answer = AnswerOf(node.origin.node);
  return answer != nullptr ? answer->refusal : "";
}

bool Reading::IsSilent(const StreamNode& node) const {
  return node.may_hold_rows && AnswerOf(node.origin.node) == nullptr;
}

bool Reading::IsStale(const StreamNode& node) const {
  const Error* failure = FailureOf(node);
  return failure != nullptr && failure->kind() == ErrorKind::kConflict;
}

// A batch that it acknowledged is on `copies` members, so fewer than that cannot hide it.
bool Reading::IsOutnumbered(const StreamNode& node,
                            const std::function<bool(const StreamNode&)>& is_out) const {
  if (!node.is_member() || !is_out(node)) return is_out(node);
  int64_t out = 0;
  bool are_all_given_up = true;
  for (const StreamNode& other : records_.nodes) {
    if (!other.is_member() || !is_out(other)) continue;
    ++out;
    are_all_given_up &= other.member.standing == Membership::Standing::kGivenUp;
  }
  return out >= node.member.copies && !are_all_given_up;
}

bool Reading::IsLacking(const StreamNode& node) const {
  return IsOutnumbered(node, [&](const StreamNode& one) { return IsSilent(one) && !IsStale(one); });
}

bool Reading::HasHeardEnough() const {
  return std::ranges::none_of(records_.nodes, [&](const StreamNode& node) {
    return IsOutnumbered(node, [&](const StreamNode& one) { return IsSilent(one); });
  });
}

std::map<BatchKey, Instant> Reading::FirstArrivalsOf(const std::string& dataset) const {
  std::map<BatchKey, Instant> firsts;
  for (const Answer& answer : answers_) {
    if (!records_.FindNode(answer.node)->is_live()) continue;
    for (const auto& [lane, batches] : answer.listings) {
      if (lane.partition.dataset != dataset || records_.IsClosed(lane.origin)) continue;
      for (const BatchSummary& batch : batches) {
        if (!batch.key) continue;
        Instant& first = firsts.try_emplace(*batch.key, batch.arrival).first->second;
        first = std::min(first, batch.arrival);
      }
    }
  }
  return firsts;
}

void Reading::Gather(const std::function<std::vector<PackedKeys>(SnapshotId)>& load_keys) {
  MergedLanes merged(records_, snapshot_);
  SnapshotId keys_known = std::min(snapshot_, records_.LastDrain());
  const SnapshotId keys_wanted = keys_known;
  for (size_t i = 0; i < answers_.size(); ++i) {
    for (const Listing& listing : std::exchange(answers_[i].listings, {})) merged.Add(i, listing);
    keys_known = std::min(keys_known, answers_[i].keys_known_through.value_or(keys_known));
  }
  DrainedKeys drained;
  if (merged.HasKeys() && keys_known < keys_wanted) {
    for (const PackedKeys& pack : load_keys(keys_known)) {
      if (pack.snapshot <= snapshot_) drained.Add(pack);
    }
  }
  merged.MarkRepeats(drained);
  for (const auto& [lane, batches] : merged.lanes()) {
    TakePieces(lane, batches);
    Count(lane, batches);
  }
  for (const DrainedRange& range : records_.ranges) {
    const std::string& node = range.lane.origin.node;
    if (range.snapshot > snapshot_ && AnswerOf(node) == nullptr && !merged.HasAllOf(range))
      outrun_.emplace(node, range.lane.partition.dataset);
  }
}

void Reading::TakePieces(const Lane& lane, std::span<const MergedBatch> batches) {
  std::vector<Piece> pieces;
  std::vector<const MergedBatch*> firsts;
  PieceMaker maker(lane, pieces);
  for (const MergedBatch& batch : batches) {
    if (batch.is_repeat) continue;
    if (!firsts.empty() && batch.holders != firsts.back()->holders) maker.EndPiece();
    if (maker.Add(batch)) firsts.push_back(&batch);
  }
  for (size_t i = 0; i < pieces.size(); ++i) {
    HeldPiece& piece = pieces_[lane.partition.dataset].emplace_back(std::move(pieces[i]));
    for (size_t answer : firsts[i]->holders) piece.holders.push_back(answers_[answer].holder);
  }
}

void Reading::Count(const Lane& lane, std::span<const MergedBatch> batches) {
  const StreamNode* origin = records_.FindNode(lane.origin.node);
  Tally& tally = tallies_[lane.origin.node];
  for (const MergedBatch& batch : batches) {
    tally.rows += batch.is_repeat ? 0 : batch.rows;
    tally.bytes += batch.bytes;
    tally.oldest_arrival = std::min(batch.arrival, tally.oldest_arrival.value_or(batch.arrival));
    if (origin != nullptr && std::ssize(batch.holders) < origin->member.copies)
      ++tally.short_of_copies;
    for (size_t answer : batch.holders) {
      const std::string& holder = answers_[answer].node;
      if (holder != lane.origin.node) tallies_[holder].copy_bytes += batch.bytes;
    }
  }
}

Reading::Tally Reading::TallyOf(const StreamNode& member) const {
  const auto found = tallies_.find(member.origin.node);
  return found == tallies_.end() ? Tally() : found->second;
}

const std::vector<HeldPiece>& Reading::PiecesOf(const std::string& dataset) const {
  static const std::vector<HeldPiece> kNone;
  const auto found = pieces_.find(dataset);
  return found == pieces_.end() ? kNone : found->second;
}

std::optional<Reading::Gap> Reading::GapAt(const StreamNode& node,
                                           const std::string& dataset) const {
  const bool has_gap = IsOutnumbered(node, [&](const StreamNode& one) { return IsSilent(one); }) ||
                       outrun_.contains({node.origin.node, dataset}) ||
                       (node.member.incarnation > 0 && snapshot_ < horizon_);
  if (!has_gap) return std::nullopt;
  return Gap{&node, DrainedWatermark(node, records_.ranges, dataset, snapshot_), !IsLacking(node)};
}

std::vector<Reading::Gap> Reading::GapsOf(const std::string& dataset) const {
  std::vector<Gap> gaps;
  for (const StreamNode& node : records_.nodes) {
    if (const auto gap = GapAt(node, dataset)) gaps.push_back(*gap);
  }
  return gaps;
}

std::optional<Instant> Reading::WatermarkOf(const StreamNode& node) const {
  const Answer* answer = AnswerOf(node.origin.node);
  return answer != nullptr ? std::optional(answer->watermark) : std::nullopt;
}

std::optional<Reading::Watermarks> Reading::WatermarksOf(const std::string& dataset) const {
  if (records_.nodes.empty()) return std::nullopt;
  const Instant reserved = ReservedUntil(records_.nodes);
  // A node that has stopped holds nothing back, but if all have, time stands still.
  Instant last_stop;
  Instant readable = Instant::max();
  for (const StreamNode& node : records_.nodes) {
    const bool has_gap = GapAt(node, dataset).has_value();
    // Peers have what a silent member acknowledged, but it may yet acknowledge an earlier row.
    Instant mark = WatermarkOf(node).value_or(Instant());
    if (has_gap || mark == Instant())
      mark = DrainedWatermark(node, records_.ranges, dataset, snapshot_);
    if (node.is_member()) mark = std::min(mark, reserved);
    if (has_gap || node.may_hold_rows) readable = std::min(readable, mark);
    last_stop = std::max(last_stop, mark);
  }
  if (readable == Instant::max()) readable = last_stop;
  Instant drained = readable;
  for (const HeldPiece& piece : PiecesOf(dataset)) drained = std::min(drained, piece.first_arrival);
  return Watermarks{readable, drained};
}

}  // namespace lochan::stream
