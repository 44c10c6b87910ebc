#include "stream/member.h"

#include <algorithm>

namespace lochan::stream {

Member::Member(Store& store, Environment& environment, const MemberOptions& options, Origin origin,
               int64_t earlier_copies, std::chrono::microseconds grace)
    : store_(store),
      environment_(environment),
      options_(options),
      origin_(std::move(origin)),
      earlier_copies_(std::min(earlier_copies, options.copies)),
      grace_(grace),
      replicator_(store, origin_, options.zone, options.copies) {}

Membership Member::Introduction() const {
  return {.incarnation = origin_.incarnation,
          .zone = options_.zone,
          .public_key = options_.public_key,
          .key_pin = options_.key_pin,
          .does_upkeep = options_.does_upkeep,
          .copies = earlier_copies_,
          .lease = options_.lease,
          .logged = store_.standing().logged};
}

void Member::Learn(const StreamRecords& records) {
  std::vector<StreamNode> live;
  std::vector<Site> sites;
  std::set<Origin> peers;
  std::map<Origin, std::string> zones;
  std::map<Origin, Watch> watches;
  for (const StreamNode& node : records.nodes) {
    if (!node.is_live()) continue;
    live.push_back(node);
    sites.push_back({node.origin.node, node.member.zone});
    if (node.origin == origin_) continue;
    peers.insert(node.origin);
    zones[node.origin] = node.member.zone;
    const Watch& before = watches_[node.origin];
    watches[node.origin] = {node.member.beats,
                            before.beats == node.member.beats ? before.misses : 0,
                            std::max(node.member.lease, options_.lease)};
  }
  watches_ = std::move(watches);
  replicator_.SetPeers(zones);
  store_.TakeCopiesOnlyOf(std::move(peers));
  // Only now can no batch come to rely on a fenced node, or come from one.
  CutForFence(records);
  const std::scoped_lock lock(mutex_);
  live_ = std::move(live);
  sites_ = std::move(sites);
}

void Member::CutForFence(const StreamRecords& records) {
  Cut cut{LastFence(records.nodes)};
  if (cut.fence == cut_.fence) return;
  for (const auto& [lane, backlog] : store_.LaneBacklogs()) {
    const StreamNode* node = records.FindNode(lane.origin.node);
    if (lane.origin.node == origin_.node || node == nullptr || !node->is_live() ||
        lane.origin != node->origin)
      cut.lasts[lane] = backlog.last;
  }
  const std::scoped_lock lock(mutex_);
  cut_ = std::move(cut);
}

bool Member::IsInCut(const Lane& lane, const LaneBacklog& backlog) const {
  const auto last = cut_.lasts.find(lane);
  return last != cut_.lasts.end() && backlog.first <= last->second;
}

void Member::Complete(NodeReport& report, const StreamRecords& records) {
  bool is_clear = true;
  bool has_earlier_runs = false;
  for (const auto& [lane, backlog] : store_.LaneBacklogs()) {
    is_clear &= !IsInCut(lane, backlog);
    has_earlier_runs |= lane.origin.node == origin_.node && lane.origin != origin_;
  }
  if (is_clear) cleared_ = cut_.fence;
  Membership& member = report.node.member = Introduction();
  member.cleared = cleared_;
  member.reserved = environment_.Now() + options_.lead();
  if (!has_earlier_runs) {
    member.copies = options_.copies;
    member.closed_through = origin_.incarnation - (report.node.may_hold_rows ? 1 : 0);
  }
  for (const auto& [peer, watch] : watches_) {
    if (watch.misses >= watch.lease / options_.beat()) report.lapses.push_back({peer, watch.beats});
  }
  AddCleaning(report, records);
}

void Member::AddCleaning(NodeReport& report, const StreamRecords& records) {
  const Instant now = environment_.Now();
  if (next_horizon_ && std::chrono::abs(now - next_horizon_->time) >= grace_) {
    report.obsolete_ranges = ObsoleteClusterRanges(records, next_horizon_->value);
    if (!report.obsolete_ranges.empty()) report.node.member.horizon = next_horizon_->value;
    next_horizon_.reset();
  }
  if (!next_horizon_) next_horizon_ = {now, records.LastDrain()};

  // A key is kept while any log may have an undrained repeat of it, however long that is.
  const auto is_past = [&](const StreamNode& node) {
    return !node.is_member() || !node.may_hold_rows || node.watermark > next_oldest_key_->time;
  };
  if (next_oldest_key_ && std::ranges::all_of(records.nodes, is_past)) {
    report.oldest_key = next_oldest_key_->value;
    next_oldest_key_.reset();
  }
  if (!next_oldest_key_ || next_oldest_key_->time > now)
    next_oldest_key_ = {now, store_.standing().oldest_key};
}

void Member::NoteReported(const NodeReport& report) {
  for (auto& [peer, watch] : watches_) ++watch.misses;
  store_.ForgetKeysBefore(report.oldest_key);
}

std::vector<StreamNode> Member::Peers() const {
  const std::scoped_lock lock(mutex_);
  std::vector<StreamNode> peers = live_;
  std::erase_if(peers, [&](const StreamNode& node) { return node.origin == origin_; });
  return peers;
}

bool Member::LeadsUpkeep() const {
  const std::scoped_lock lock(mutex_);
  const auto first =
      std::ranges::find_if(live_, [](const StreamNode& node) { return node.member.does_upkeep; });
  return first != live_.end() && first->origin == origin_;
}

Member::Duty Member::DutyTo(const Lane& lane, const LaneBacklog& backlog) const {
  const std::scoped_lock lock(mutex_);
  const auto site = std::ranges::find(sites_, lane.origin.node, &Site::node);
  if (site == sites_.end() || IsInCut(lane, backlog)) return Duty::kAtOnce;
  const StreamNode& node = live_[site - sites_.begin()];
  // Only a running origin replaces copies that are lost.
  if (node.origin != lane.origin) return Duty::kAtOnce;
  if (OwnerOn(RingOf(lane.partition, sites_), *site, node.member.copies).node == origin_.node)
    return Duty::kOwner;
  return lane.origin == origin_ ? Duty::kFirstReserve : Duty::kSecondReserve;
}

}  // namespace lochan::stream
