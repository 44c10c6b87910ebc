#include "stream/cluster/world.h"

#include "stream/promises.h"

namespace lochan::stream {
namespace {

using namespace std::chrono_literals;

[[noreturn]] void FailAsUnreachable() { throw Error(ErrorKind::kUnavailable, "it is unreachable"); }

// A reader's way to a host, through the bytes that HTTP would carry.
class HostSource final : public RemoteSource {
 public:
  HostSource(Host& host, const StreamNode& node, bool is_reachable)
      : RemoteSource(node.is_member()), host_(host), is_reachable_(is_reachable) {}

 private:
  std::string Exchange(const std::string& request) override {
    if (!is_reachable_ || !host_.can_act()) FailAsUnreachable();
    return AnswerHotRequest(*host_.node, request, [] { return false; });
  }

  Host& host_;
  bool is_reachable_;
};

}  // namespace

void Attempt(Host& host, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    Require(error.kind() == ErrorKind::kUnavailable || error.kind() == ErrorKind::kConflict ||
                std::string_view(error.what()).starts_with("The lake no longer counts"),
            error.what(), static_cast<int64_t>(host.number));
  }
}

Host::Host(World& world, size_t number) : number(number), world_(world) {
  options.limits.segment_bytes = 2000;
  options.limits.grace = 4s;
  options.limits.pin_life = 20s;
  options.window = 5s;
  options.drain_weight = 8000;
}

void Host::Start() {
  if (options.cluster) options.cluster->public_key = std::to_string(RandomBits());
  node.emplace(*disk, *this, *this, options, std::to_string(number));
  name = node->origin().node;
}

void Host::Crash(bool cuts_power) {
  node.reset();
  is_paused = false;
  if (cuts_power) disk->CutPower(world_.chance);
  disk->faults.Heal();
}

Instant Host::Now() { return world_.chance.Now() + skew; }
void Host::Sleep(std::chrono::microseconds duration) { world_.chance.Sleep(duration); }
uint64_t Host::RandomBits() { return world_.chance.RandomBits(); }

void Host::Call(const std::function<void()>& effect, bool is_commit) {
  const auto wait = [&] {
    const bool was_only_committing = std::exchange(is_only_committing, is_commit);
    ++calls;
    world_.meanwhile();
    --calls;
    is_only_committing = was_only_committing;
  };
  wait();
  if (is_cut_from_lake || is_dying()) FailAsUnreachable();
  if (world_.OneIn(world_.lake_fault_odds)) {
    ++world_.counts["failed calls on the lake"];
    if (world_.OneIn(2)) world_.stragglers.push_back(effect);
    if (world_.OneIn(2)) world_.LandStraggler();
    FailAsUnreachable();
  }
  effect();
  wait();
}

StreamRecords Host::Load() {
  const auto records = std::make_shared<StreamRecords>();
  Call([this, records] { *records = world_.lake.Load(); });
  for (StreamNode& other : records->nodes) {
    if (!world_.hides_fences || !other.is_fenced() || other.origin.node == name) continue;
    other.member.standing = Membership::Standing::kLive;
    other.may_hold_rows = true;
  }
  return std::move(*records);
}

std::vector<PackedKeys> Host::LoadKeys(std::optional<SnapshotId> after) {
  const auto keys = std::make_shared<std::vector<PackedKeys>>();
  Call([this, keys, after] { *keys = world_.lake.LoadKeys(after); });
  return std::move(*keys);
}

std::map<BatchKey, Instant> Host::FirstArrivalsOf(const std::string& dataset) {
  Reading reading(Load(), {INT64_MAX});
  int64_t unheard = 0;
  for (const StreamNode& other : reading.records().nodes) {
    if (!other.may_hold_rows) continue;
    Call([] {});
    Host& host = world_.hosts.at(std::stoul(other.address));
    const auto& cuts = world_.network.cuts;
    HostSource source(
        host, other,
        !cuts.contains({number, host.number}) && !cuts.contains({host.number, number}));
    try {
      Manifest manifest = source.Pin({INT64_MAX}, /*is_fresh=*/false);
      source.Release(manifest.pin);
      reading.Hear(other, source, std::move(manifest));
      unheard += other.is_live() ? 0 : 1;
    } catch (const Error&) {
      ++unheard;
    }
  }
  heard_too_few_ = unheard >= options.cluster.value_or(MemberOptions()).copies;
  if (world_.hides_first_arrivals) return {};
  return reading.FirstArrivalsOf(dataset);
}

void Host::Join(const StreamNode& joiner) {
  name = joiner.origin.node;
  Call([this, joiner] { world_.lake.Join(joiner); });
}

void Host::Store(const NodeReport& report) {
  Call([this, report] { world_.lake.Store(report); });
}

void Host::RecordLoss(const StreamLoss& loss) {
  Call([this, loss] { world_.lake.RecordLoss(loss); });
}

SnapshotId Host::Commit(const Drain& drain, std::span<const std::string> records) {
  const auto made = std::make_shared<SnapshotId>();
  for (const std::string& record : records) {
    if (heard_too_few_) world_.drained_blindly.insert(RowsOf(record).at(0).id);
  }
  try {
    Call(
        [this, made, drain, copies = std::vector(records.begin(), records.end())] {
          *made = world_.lake.Commit(drain, copies);
        },
        /*is_commit=*/true);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kConflict) ++world_.counts["drains that were refused"];
    throw;
  }
  return *made;
}

void Network::Ship(Host& host, const StreamNode& peer) {
  if (std::ranges::any_of(trips_, [&](const auto& trip) {
        return trip->origin == host.node->origin() && trip->shipment.peer == peer.origin;
      }))
    return;
  trips_.push_back(std::make_shared<Trip>(&host, host.node->origin(),
                                          &world_.hosts.at(std::stoul(peer.address)),
                                          host.replicator().Next(peer.origin)));
  packets_.push_back({trips_.back()});
}

bool Network::End(const std::shared_ptr<const Trip>& trip) {
  return std::erase(trips_, trip) > 0 && trip->sender->node &&
         trip->sender->node->origin() == trip->origin;
}

void Network::GiveUp(const std::shared_ptr<const Trip>& trip) {
  if (End(trip)) trip->sender->replicator().NoteFailure(trip->shipment.peer, "no answer");
}

void Network::Deliver(const Packet& packet) {
  const auto& [sender, origin, receiver, shipment] = *packet.trip;
  if (packet.reply) {
    if (!cuts.contains({receiver->number, sender->number}) && End(packet.trip))
      sender->replicator().NoteReply(shipment, *packet.reply);
  } else if (forges_receipts) {
    const std::vector<int64_t> all(shipment.partitions.size(), INT32_MAX);
    packets_.push_back({packet.trip, EncodeReceipts(all)});
  } else if (!cuts.contains({sender->number, receiver->number}) && receiver->can_act() &&
             receiver->node->origin() == shipment.peer) {
    std::string reply = receiver->node->AnswerForward(origin, shipment.forward);
    if (!receiver->is_dying()) packets_.push_back({packet.trip, std::move(reply)});
  }
}

bool Network::DeliverOne(bool keeps_a_copy) {
  if (packets_.empty()) return false;
  const auto picked = packets_.begin() + world_.chance.Below(std::ssize(packets_));
  if ((picked->reply ? picked->trip->sender : picked->trip->receiver)->is_paused) return false;
  const Packet packet = keeps_a_copy ? *picked : std::move(*picked);
  if (!keeps_a_copy) packets_.erase(picked);
  Deliver(packet);
  return true;
}

bool Network::LoseOne() {
  if (packets_.empty()) return false;
  packets_.erase(packets_.begin() + world_.chance.Below(std::ssize(packets_)));
  return true;
}

bool Network::GiveUpOnOne() {
  if (trips_.empty()) return false;
  GiveUp(std::shared_ptr(trips_[world_.chance.Below(std::ssize(trips_))]));
  return true;
}

void Network::ExchangeAll() {
  for (Host& host : world_.hosts) {
    if (!host.can_act()) continue;
    for (const StreamNode& peer :
         host.node->member() ? host.node->member()->Peers() : std::vector<StreamNode>())
      Ship(host, peer);
  }
  // Those that were given up on stay, to arrive later still.
  std::deque<Packet> late;
  for (; !packets_.empty(); packets_.pop_front()) {
    const Packet& packet = packets_.front();
    const bool waits = std::ranges::count(trips_, packet.trip) == 0 ||
                       (packet.reply ? packet.trip->sender : packet.trip->receiver)->is_paused;
    waits ? late.push_back(packet) : Deliver(packet);
  }
  constexpr ptrdiff_t kMostLate = 12;
  packets_.assign(late.end() - std::min(std::ssize(late), kMostLate), late.end());
  for (const auto& trip : std::vector(trips_)) {
    if (!trip->sender->is_paused) GiveUp(trip);
  }
}

World::World(uint64_t seed, size_t host_count, int64_t copies) : chance(seed) {
  for (size_t number = 0; number < host_count; ++number) {
    hosts.emplace_back(*this, number).options.cluster = {
        .copies = copies, .zone = std::to_string(seed % 2 == 0 ? number : number / 2)};
  }
}

void World::LandStraggler() {
  if (stragglers.empty()) return;
  const auto picked = stragglers.begin() + chance.Below(std::ssize(stragglers));
  const std::function<void()> effect = std::move(*picked);
  stragglers.erase(picked);
  try {
    effect();
  } catch (const Error&) {  // It was refused.
  }
}

void World::Round() {
  chance.Sleep(1s);
  for (Host& host : hosts) {
    const auto act = [&](const std::function<void()>& action) {
      if (host.can_act() && host.calls == 0) Attempt(host, action);
    };
    act([&] { host.node->Report(); });
    act([&] {
      for (const std::string& dataset : host.node->DueDatasets()) host.node->Drain(dataset);
    });
    act([&] { host.node->store().Tidy(/*is_patient=*/true); });
    act([&] {
      if (host.node->is_fenced()) host.node.reset();
    });
  }
  network.ExchangeAll();
}

std::optional<World::View> World::Read(SnapshotId snapshot, bool is_fresh,
                                       const std::set<size_t>& unreachable) {
  View view{Reading(lake.records, snapshot)};
  Reading& reading = view.reading;
  std::deque<HostSource> sources;
  std::vector<Holder> pins;
  for (const StreamNode& node : reading.records().nodes) {
    if (!node.may_hold_rows) continue;
    meanwhile();
    Host& host = hosts.at(std::stoul(node.address));
    HostSource& source = sources.emplace_back(host, node, !unreachable.contains(host.number));
    try {
      Manifest manifest = source.Pin(snapshot, is_fresh);
      pins.push_back({&source, manifest.pin});
      reading.Hear(node, source, std::move(manifest));
    } catch (const Error& error) {
      silence_looks_empty ? reading.Hear(node, source, {node.origin}) : reading.Miss(node, error);
    }
  }
  meanwhile();
  reading.Gather([&](SnapshotId after) { return lake.LoadKeys(after); });
  for (const auto& [drained_at, row] : lake.rows) {
    if (drained_at <= snapshot) view.drained[row.dataset].push_back(row);
  }
  try {
    for (const char* dataset : {"main.a", "main.b"}) {
      for (const HeldPiece& piece : reading.PiecesOf(dataset)) {
        for (const std::string& record : piece.Read())
          view.hot[dataset].push_back(RowsOf(record).at(0));
      }
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  for (const auto& [source, pin] : pins) {
    try {
      source->Release(pin);
    } catch (const Error&) {  // It lapses.
    }
  }
  return view;
}

void World::DeclareLoss(const StreamNode& node) {
  lake.RecordLoss(LossAt(node, chance.Now(), ""));
  ApplyLoss(lake.records.nodes, node.origin);
}

}  // namespace lochan::stream
