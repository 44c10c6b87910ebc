#include "stream/replicator.h"

#include <algorithm>

#include "core/text.h"

namespace lochan::stream {
namespace {

// Beyond its last batch. New batches wait behind it, while a peer catches up.
constexpr int64_t kShipmentBytes = int64_t{2} << 20U;
constexpr size_t kShipmentLanes = 1000;

}  // namespace

Replicator::Replicator(Store& store, Origin origin, std::string zone, int64_t copies)
    : store_(store),
      origin_(std::move(origin)),
      site_{origin_.node, std::move(zone)},
      copies_(copies) {}

int64_t Replicator::Outbox::ReachedBy(const Origin& peer) const {
  const auto receipt = receipts.find(peer);
  return std::max(drained, receipt == receipts.end() ? 0 : receipt->second);
}

void Replicator::SetPeers(const std::map<Origin, std::string>& zones) {
  const std::scoped_lock lock(mutex_);
  const auto is_gone = [&](const auto& entry) { return !zones.contains(entry.first); };
  for (const auto& [origin, zone] : zones) {
    if (!peers_.contains(origin)) (peers_[origin] = std::make_shared<Peer>())->zone = zone;
  }
  if (std::erase_if(peers_, is_gone) == 0) return;
  for (auto& [partition, outbox] : outboxes_) std::erase_if(outbox.receipts, is_gone);
  PlanAnew();
}

void Replicator::Plan(const StreamPartition& partition, const Outbox& outbox) {
  // First the ring's own choice, and then those that can give a receipt without catching up.
  for (const int64_t least : {int64_t{0}, outbox.safe}) {
    std::vector<Site> sites;
    std::vector<const Origin*> origins;
    for (const auto& [origin, peer] : peers_) {
      if (!peer->trouble.empty() || outbox.ReachedBy(origin) < least) continue;
      sites.push_back({origin.node, peer->zone});
      origins.push_back(&origin);
    }
    for (const Site* site : ReplicasOn(RingOf(partition, sites), site_, copies_ - 1)) {
      const Origin& origin = *origins[site - sites.data()];
      if (outbox.ReachedBy(origin) >= outbox.last) continue;
      Peer& peer = *peers_.at(origin);
      if (peer.owed.insert(partition).second) peer.is_owed.notify_all();
    }
  }
}

void Replicator::PlanAnew() {
  for (auto& [origin, peer] : peers_) peer->owed.clear();
  for (const auto& [partition, outbox] : outboxes_) {
    if (outbox.drained < outbox.last) Plan(partition, outbox);
  }
}

void Replicator::RaiseSafe(Outbox& outbox) {
  std::vector<int64_t> reached = {outbox.last};
  for (const auto& [peer, receipt] : outbox.receipts) reached.push_back(receipt);
  std::ranges::sort(reached, std::greater());
  const int64_t copied = std::ssize(reached) < copies_ ? 0 : reached[copies_ - 1];
  const int64_t safe = std::max(copied, outbox.drained);
  if (is_closed_ || safe <= outbox.safe) return;
  outbox.safe = safe;
  became_safe_.notify_all();
}

void Replicator::NoteStored(const StreamPartition& partition, int64_t sequence) {
  const std::scoped_lock lock(mutex_);
  Outbox& outbox = outboxes_[partition];
  outbox.last = std::max(outbox.last, sequence);
  RaiseSafe(outbox);
  Plan(partition, outbox);
}

void Replicator::NoteDrained(std::span<const DrainedRange> ranges) {
  const std::scoped_lock lock(mutex_);
  for (const DrainedRange& range : ranges) {
    if (range.lane.origin != origin_) continue;
    Outbox& outbox = outboxes_[range.lane.partition];
    outbox.drained = std::max(outbox.drained, range.last);
    RaiseSafe(outbox);
  }
}

void Replicator::Close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  became_safe_.notify_all();
}

bool Replicator::IsSafeAlready(const StreamPartition& partition, int64_t sequence) const {
  return outboxes_.at(partition).safe >= sequence;
}

bool Replicator::IsSafe(const StreamPartition& partition, int64_t sequence) const {
  const std::scoped_lock lock(mutex_);
  return IsSafeAlready(partition, sequence);
}

bool Replicator::AwaitSafe(const StreamPartition& partition, int64_t sequence,
                           std::chrono::microseconds longest) const {
  std::unique_lock lock(mutex_);
  became_safe_.wait_for(lock, longest,
                        [&] { return is_closed_ || IsSafeAlready(partition, sequence); });
  return IsSafeAlready(partition, sequence);
}

void Replicator::AwaitWork(const Origin& peer, std::chrono::microseconds longest,
                           const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto found = peers_.find(peer);
  const auto state = found == peers_.end() ? std::make_shared<Peer>() : found->second;
  state->is_owed.wait_for(lock, stop, longest, [&] { return !state->owed.empty(); });
}

Replicator::Shipment Replicator::Next(const Origin& peer) {
  Shipment shipment{peer};
  Forward forward{origin_};
  std::deque<std::string> records;
  for (int64_t room = kShipmentBytes; room > 0 && forward.parcels.size() < kShipmentLanes;) {
    std::unique_lock lock(mutex_);
    const auto found = peers_.find(peer);
    if (found == peers_.end() || found->second->owed.empty()) break;
    auto& [zone, trouble, owed, last_served, is_owed] = *found->second;
    auto next = owed.upper_bound(last_served);
    if (next == owed.end()) next = owed.begin();
    if (std::ranges::count(shipment.partitions, *next) > 0) break;
    const Lane lane{last_served = std::move(owed.extract(next).value()), origin_};
    const Outbox& outbox = outboxes_.at(lane.partition);
    Parcel parcel{lane.partition, outbox.drained};
    const int64_t first = outbox.ReachedBy(peer) + 1;
    lock.unlock();
    try {
      for (std::string& record : store_.ReadFrom(lane, first, room)) {
        room -= std::ssize(record);
        parcel.records.emplace_back(records.emplace_back(std::move(record)));
      }
    } catch (const Error&) {  // It was drained just now, or is damaged, which a drain will report.
    }
    if (parcel.records.empty()) continue;
    shipment.partitions.push_back(lane.partition);
    forward.parcels.push_back(std::move(parcel));
  }
  shipment.forward = EncodeForward(forward);
  return shipment;
}

void Replicator::SetTrouble(Peer& peer, std::string trouble) {
  const bool changes_ring = peer.trouble.empty() != trouble.empty();
  peer.trouble = std::move(trouble);
  if (changes_ring) PlanAnew();
}

void Replicator::NoteReply(const Shipment& shipment, std::string_view reply) {
  std::vector<int64_t> reached;
  try {
    reached = DecodeReceipts(reply);
    ByteReader::Require(reached.size() == shipment.partitions.size());
  } catch (const Error& error) {
    return NoteFailure(shipment.peer, error.what());
  }
  const std::scoped_lock lock(mutex_);
  const auto found = peers_.find(shipment.peer);
  if (found == peers_.end()) return;
  SetTrouble(*found->second, "");
  for (size_t i = 0; const StreamPartition& partition : shipment.partitions) {
    Outbox& outbox = outboxes_.at(partition);
    // It is lower than before if the peer has found a gap, and the next shipment starts there.
    outbox.receipts[shipment.peer] = reached[i++];
    RaiseSafe(outbox);
    found->second->owed.erase(partition);
    Plan(partition, outbox);
  }
}

void Replicator::NoteFailure(const Origin& peer, std::string why) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = peers_.find(peer); found != peers_.end())
    SetTrouble(*found->second, why.empty() ? "It gave no reason" : std::move(why));
}

std::string Replicator::TroubleWith(const Origin& peer) const {
  const std::scoped_lock lock(mutex_);
  const auto found = peers_.find(peer);
  return found == peers_.end() ? "It is no longer a live member" : found->second->trouble;
}

std::string Replicator::Refusal() const {
  const std::scoped_lock lock(mutex_);
  const auto is_well = [](const auto& entry) { return entry.second->trouble.empty(); };
  const int64_t well = 1 + std::ranges::count_if(peers_, is_well);
  if (well >= copies_) return "";
  std::vector<std::string> sentences = {std::format(
      "A batch needs {} copies, and only {} of the cluster's {} live nodes can take one", copies_,
      well, 1 + peers_.size())};
  if (1 + std::ssize(peers_) < copies_) sentences.emplace_back("Start another, or lower --rf");
  for (const auto& [origin, peer] : peers_) {
    if (!peer->trouble.empty())
      sentences.push_back(std::format("Node {}: {}", origin.node, peer->trouble));
  }
  return Join(sentences, ". ");
}

Replicator::Status Replicator::status() const {
  const std::scoped_lock lock(mutex_);
  Status status{std::ssize(peers_)};
  for (const auto& [origin, peer] : peers_) status.well_peers += peer->trouble.empty() ? 1 : 0;
  for (const auto& [partition, outbox] : outboxes_) {
    std::vector<int64_t> reached;
    for (const auto& [origin, peer] : peers_) {
      if (peer->trouble.empty()) reached.push_back(outbox.ReachedBy(origin));
    }
    std::ranges::sort(reached, std::greater());
    reached.resize(copies_ - 1, outbox.drained);
    for (int64_t sequence : reached)
      status.missing_copies += std::max<int64_t>(outbox.last - sequence, 0);
  }
  return status;
}

}  // namespace lochan::stream
