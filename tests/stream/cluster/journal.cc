#include "stream/cluster/journal.h"

#include "stream/promises.h"
#include "stream/refusals.h"

namespace lochan::stream {

int64_t Journal::Compose(const StreamPartition& partition, bool has_key, size_t padding) {
  Sent sent{partition, BatchOf({size()}, padding)};
  if (has_key) sent.key = KeyOf(partition, std::nullopt, sent.batch);
  sent.bounds.earliest = watermarks_[partition.dataset];
  batches_.push_back(std::move(sent));
  return size() - 1;
}

bool Journal::IsAcknowledged(int64_t id) const {
  return std::ranges::count(acknowledged_, id, &Try::id) > 0;
}

bool Journal::Send(int64_t id, Host& host) {
  Sent& sent = batches_.at(id);
  Try sending{id, &host, host.node->origin()};
  ++sent.tries;
  try {
    sending.receipt = host.node->Submit({sent.partition, sent.key, sent.batch});
  } catch (const Overloaded&) {
    ++world_.counts["refused batches"];
    return false;
  } catch (const Error& error) {
    Require(error.kind() == ErrorKind::kUnknownOutcome, error.what());
    sent.may_be_stored = true;
    return false;
  }
  Require(sent.may_be_stored || !sending.receipt.is_duplicate, "a new batch was taken for a retry",
          id);
  if (sent.may_be_stored) ++world_.counts["retries of stored batches"];
  sent.may_be_stored = true;
  if (const int64_t sequence = sending.receipt.sequence; sequence > 0) {
    const Lane lane{sent.partition, sending.origin};
    const std::string record = host.node->store().ReadFrom(lane, sequence, 1).at(0);
    sending.arrival = DecodeBatchRecord(record).time;
    sending.record = record.substr(1);
  }
  waiting_.push_back(std::move(sending));
  return true;
}

void Journal::Listen() {
  std::erase_if(waiting_, [&](const Try& sending) {
    Host& host = *sending.host;
    if (!host.node || host.node->origin() != sending.origin) return true;
    if (!host.can_act() || !host.node->IsSafe(batches_[sending.id].partition, sending.receipt))
      return false;
    Acknowledge(sending);
    return true;
  });
}

void Journal::GiveUpOnOne() {
  if (!waiting_.empty()) waiting_.erase(waiting_.begin());
}

bool Journal::IsInLake(int64_t id) const {
  return std::ranges::any_of(world_.lake.rows,
                             [&](const auto& row) { return row.second.id == id; });
}

void Journal::Acknowledge(const Try& answered) {
  const auto has_it = [&](const std::shared_ptr<MemoryDisk>& disk) {
    return !answered.record.empty() && disk->HasSynced(answered.record);
  };
  const int64_t present = std::ranges::count_if(world_.hosts, has_it, &Host::disk);
  const auto& cluster = answered.host->options.cluster;
  Require(present + std::ranges::count_if(wiped_, has_it) >= (cluster ? cluster->copies : 1) ||
              IsInLake(answered.id),
          "a batch was acknowledged without its copies", answered.id);
  ++world_.counts["acknowledged batches"];
  acknowledged_.push_back(answered);
  if (Sent& sent = batches_[answered.id]; sent.tries == 1) sent.bounds.latest = answered.arrival;
}

bool Journal::NoteWipe(Host& host) {
  wiped_.push_back(host.disk);
  bool is_all_left = true;
  for (Try& acknowledged : acknowledged_) {
    const auto has_it = [&](const Host& other) {
      return &other != &host && other.disk->HasSynced(acknowledged.record);
    };
    acknowledged.is_destroyed |=
        !IsInLake(acknowledged.id) && std::ranges::none_of(world_.hosts, has_it);
    is_all_left &= !acknowledged.is_destroyed;
  }
  return is_all_left;
}

bool Journal::IsExcused(const Try& acknowledged, const StreamRecords& records) const {
  return acknowledged.is_destroyed &&
         std::ranges::any_of(records.losses, [&](const StreamLoss& loss) {
           return loss.node == acknowledged.origin.node && loss.from <= acknowledged.arrival;
         });
}

bool Journal::Read(SnapshotId snapshot, bool is_fresh, const std::set<size_t>& unreachable) {
  Outset outset{acknowledged_.size()};
  std::ranges::transform(batches_, std::back_inserter(outset.bounds), &Sent::bounds);
  auto view = world_.Read(snapshot, is_fresh, unreachable);
  if (!view) return false;
  outset.bounds.resize(batches_.size());
  const bool is_first_complete = Judge(*view, "main.a", outset);
  const bool is_complete = Judge(*view, "main.b", outset) && is_first_complete;
  const bool lacks_a_node = std::ranges::any_of(view->reading.records().nodes, [&](auto& node) {
    return view->reading.FailureOf(node) != nullptr;
  });
  if (lacks_a_node) ++world_.counts[is_complete ? "complete reads without a node" : "failed reads"];
  return is_complete;
}

bool Journal::Judge(World::View& view, const std::string& dataset, const Outset& outset) {
  enum class Place : uint8_t { kNone, kLake, kHot };
  const Reading& reading = view.reading;
  const std::vector<Reading::Gap> gaps = reading.GapsOf(dataset);
  std::vector<Place> places(batches_.size());
  for (const Place place : {Place::kLake, Place::kHot}) {
    for (const Row& row : (place == Place::kLake ? view.drained : view.hot)[dataset]) {
      Require(std::exchange(places.at(row.id), place) == Place::kNone, "a row is there twice",
              row.id);
      Require(batches_[row.id].may_be_stored, "a refused row is there", row.id);
      Require(row.arrival >= outset.bounds[row.id].earliest || !world_.lake.records.losses.empty(),
              "a row turned up behind a watermark", row.id);
      const bool may_have_moved = world_.drained_blindly.contains(row.id) || !gaps.empty() ||
                                  !world_.lake.records.losses.empty();
      Require(row.arrival <= outset.bounds[row.id].latest || may_have_moved,
              "a retry moved an acknowledged row to a later time", row.id);
    }
  }
  const auto marks = reading.WatermarksOf(dataset).value_or(Reading::Watermarks());
  watermarks_[dataset] = std::max(watermarks_[dataset], marks.readable);
  for (size_t id = 0; id < batches_.size(); ++id) {
    Sent& sent = batches_[id];
    if (sent.partition.dataset == dataset && places[id] == Place::kNone)
      sent.bounds.earliest = std::max(sent.bounds.earliest, marks.readable);
  }
  for (size_t i = 0; i < acknowledged_.size(); ++i) {
    const Try& one = acknowledged_[i];
    const Sent& sent = batches_[one.id];
    if (sent.partition.dataset != dataset || IsExcused(one, world_.lake.records)) continue;
    Require(one.arrival >= sent.bounds.earliest, "a watermark omitted an acknowledged row", one.id);
    Require(one.arrival >= marks.drained || places[one.id] == Place::kLake,
            "the lake's watermark omitted an acknowledged row", one.id);
    if (i >= outset.acknowledged || places[one.id] != Place::kNone) continue;
    Require(!gaps.empty(), "a complete read omitted an acknowledged row", one.id);
    // A retry may be left out for its first try, which arrived elsewhere.
    const auto names_it = [&](const Reading::Gap& gap) {
      return gap.node->origin.node == one.origin.node && gap.since <= one.arrival;
    };
    Require(sent.key || std::ranges::any_of(gaps, names_it), "no gap names a missing row", one.id);
  }
  return gaps.empty();
}

}  // namespace lochan::stream
