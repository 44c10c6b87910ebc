#include "stream/cluster/ordeal.h"

#include "stream/promises.h"

namespace lochan::stream {
namespace {

using namespace std::chrono_literals;

constexpr int kSteps = 500;
constexpr int kRoundsToRecover = 60;

bool IsIdle(const Host& host) { return host.can_act() && host.calls == 0; }

// Does it to a host that meets the condition.
auto If(bool (*condition)(const Host&), const std::function<void(Host&)>& action) {
  return [=](Host& host) {
    if (!condition(host)) return false;
    Attempt(host, [&] { action(host); });
    return true;
  };
}

bool Always(const Host& /*host*/) { return true; }
bool CanAct(const Host& host) { return host.can_act(); }
bool CanReport(const Host& host) {
  return host.can_act() && (host.calls == 0 || host.is_only_committing);
}
bool CanStart(const Host& host) { return !host.node && host.calls == 0; }
bool CanCrash(const Host& host) { return host.node && host.calls == 0; }

}  // namespace

// Most have three nodes and two copies.
Ordeal::Ordeal(uint64_t seed)
    : copies_(seed % 5 == 4 ? 3 : 2),
      may_lose_more_(seed % 7 == 6),
      world_(seed, 3 + (seed % 5 >= 3 ? seed / 5 % 3 : 0), copies_),
      actions_(Work()) {
  // A run that lacks some kinds of fault gets deeper into the others.
  for (Action& mishap : Mishaps()) {
    if (!world_.OneIn(3)) actions_.push_back(std::move(mishap));
  }
  for (const Action& action : actions_) total_weight_ += action.weight;
  world_.lake_fault_odds = world_.OneIn(2) ? 25 : 0;
  if (world_.OneIn(4)) {
    for (Host& host : world_.hosts) host.options.limits.log_bytes = 6000;
  }
}

std::vector<Ordeal::Action> Ordeal::Work() {
  const auto ship = [&](Host& host) {
    const std::vector<StreamNode> peers = host.node->member()->Peers();
    if (!peers.empty()) world_.network.Ship(host, peers[world_.chance.Below(std::ssize(peers))]);
  };
  const auto drain = [&](Host& host) {
    host.node->Drain(world_.OneIn(2) ? "main.a" : "main.b",
                     static_cast<Node::Scope>(world_.chance.Below(3)));
  };
  const auto read = [&](Host& host) {
    const int64_t back = world_.OneIn(3) ? world_.chance.Below(4) : 0;
    journal_.Read({std::max<int64_t>(world_.lake.latest.value - back, 0)}, world_.OneIn(2),
                  world_.OneIn(3) ? std::set{host.number} : std::set<size_t>());
  };
  const auto rounds = [&](Host&) {
    for (int64_t left = world_.OneIn(4) ? 14 : 1; left > 0; --left) world_.Round();
  };
  const auto mend = [&](Host& host) {
    host.is_paused = host.is_cut_from_lake = false;
    std::erase_if(world_.network.cuts, [&](const auto& cut) { return cut.first == host.number; });
    if (!host.is_dying()) host.disk->faults.Heal();
  };
  return {{nullptr, 130, [&](Host& host) { return Send(host, /*is_retry=*/false); }},
          {nullptr, 60, [&](Host& host) { return Send(host, /*is_retry=*/true); }},
          {nullptr, 100, If(CanAct, ship)},
          {nullptr, 160, [&](Host&) { return world_.network.DeliverOne(/*keeps_a_copy=*/false); }},
          {nullptr, 70, If(Always, [&](Host&) { world_.network.ExchangeAll(); })},
          {nullptr, 50, If(CanReport, [](Host& host) { host.node->Report(); })},
          {nullptr, 25, If(IsIdle, drain)},
          {nullptr, 15, If(CanAct, [&](Host& host) { host.node->store().Tidy(world_.OneIn(2)); })},
          {nullptr, 90, If(Always, read)},
          {nullptr, 25, [&, rounds](Host& host) { return depth_ < 2 && If(Always, rounds)(host); }},
          {nullptr, 40, If(CanStart, [](Host& host) { host.Start(); })},
          {nullptr, 30, If(Always, mend)},
          {nullptr, 10, If(Always, [&](Host&) { world_.LandStraggler(); })},
          {nullptr, 5, If(Always, [&](Host&) { journal_.GiveUpOnOne(); })},
          {nullptr, 10, [&](Host&) { return DeclareLosses(); }}};
}

std::vector<Ordeal::Action> Ordeal::Mishaps() {
  const auto fail_disk = [&](Host& host) {
    host.disk->faults.Arm(world_.chance.Below(8), kEachFault.at(world_.chance.Below(5)));
  };
  const auto cut = [&](Host& host) {
    world_.network.cuts.emplace(host.number, world_.chance.Below(std::ssize(world_.hosts)));
  };
  const auto cut_all_from_lake = [&](Host&) {
    for (Host& host : world_.hosts) host.is_cut_from_lake = true;
  };
  const auto skew = [&](Host& host) { host.skew = 1ms * (world_.chance.Below(40'000) - 20'000); };
  const auto leave = [](Host& host) {
    Attempt(host, [&] { host.node->Leave(); });
    if (!host.is_dying()) host.node.reset();
  };
  const auto outlast_lease = [](Host& host) {
    for (int beat = 0; beat < 12 && !host.is_dying(); ++beat) host.node->Report();
  };
  return {
      {"crashes", 4, If(CanCrash, [&](Host& host) { host.Crash(world_.OneIn(2)); })},
      {"wiped disks", 4, [&](Host& host) { return Wipe(host); }},
      {"faults of a disk", 8,
       If([](auto& host) { return !host.disk->faults.is_down(); }, fail_disk)},
      {"one-way partitions", 8, If(Always, cut)},
      {"pauses", 4, If(IsIdle, [](Host& host) { host.is_paused = true; })},
      {"jumps of a clock", 6, If(Always, skew)},
      {"nodes cut from the lake", 6, If(Always, [](Host& host) { host.is_cut_from_lake = true; })},
      {"outages of the lake", 1, If(Always, cut_all_from_lake)},
      {"planned leavings", 3, If(IsIdle, leave)},
      {"leases that ran out wrongly", 1, If(IsIdle, outlast_lease)},
      {"lost messages", 10, [&](Host&) { return world_.network.LoseOne(); }},
      {"late messages", 10, [&](Host&) { return world_.network.GiveUpOnOne(); }},
      {"repeated messages", 10, [&](Host&) { return world_.network.DeliverOne(true); }}};
}

void Ordeal::Step() {
  world_.chance.Sleep(1ms * world_.chance.Below(100));
  int64_t pick = world_.chance.Below(total_weight_);
  const Action& action =
      *std::ranges::find_if(actions_, [&](const Action& one) { return (pick -= one.weight) < 0; });
  if (action.act(world_.hosts[world_.chance.Below(std::ssize(world_.hosts))]) &&
      action.name != nullptr)
    ++world_.counts[action.name];
  journal_.Listen();
  for (Host& host : world_.hosts) {
    if (host.calls > 0 || !host.is_dying()) continue;
    const bool cuts_power = host.disk->faults.fault() == Fault::kPowerCut;
    if (cuts_power) ++world_.counts["torn writes"];
    host.Crash(cuts_power);
  }
}

// Threads and processes overlap, and one may stall for long between two of its steps.
void Ordeal::Meanwhile() {
  if (depth_ == 2 || !world_.OneIn(depth_ == 0 ? 15 : 100)) return;
  ++depth_;
  for (int64_t left = world_.OneIn(10) ? 40 : 1 + world_.chance.Below(5); left > 0; --left) Step();
  --depth_;
}

bool Ordeal::Send(Host& host, bool is_retry) {
  if (!host.can_act()) return false;
  if (is_retry) {
    const int64_t id = journal_.size() - 1 - world_.chance.Below(8);
    return id >= 0 && journal_.MayRetry(id) && journal_.Send(id, host);
  }
  const StreamPartition partition{world_.OneIn(3) ? "main.a" : "main.b",
                                  world_.OneIn(2) ? "x" : "y"};
  const bool has_key = world_.OneIn(2);
  return journal_.Send(journal_.Compose(partition, has_key, world_.chance.Below(500)), host);
}

bool Ordeal::Wipe(Host& host) {
  const int64_t lost = std::ranges::count_if(world_.lake.records.nodes, [&](const auto& node) {
    return node.may_hold_rows && wiped_.contains(node.origin.node);
  });
  // A start that is still on its way to the lake would count as a loss later.
  if (host.calls > 0 || !world_.stragglers.empty() || (lost >= copies_ - 1 && !may_lose_more_))
    return false;
  host.Crash(/*cuts_power=*/false);
  Require(journal_.NoteWipe(host) || may_lose_more_, "an acknowledged row had no other copy");
  wiped_.insert(host.name);
  host.disk = std::make_shared<MemoryDisk>();
  return true;
}

bool Ordeal::DeclareLosses() {
  const auto is_lost = [&](const StreamNode& node) {
    return node.may_hold_rows && wiped_.contains(node.origin.node);
  };
  std::vector<StreamNode> lost;
  std::ranges::copy_if(world_.lake.records.nodes, std::back_inserter(lost), is_lost);
  if (std::ssize(lost) < copies_) return false;
  Require(may_lose_more_, "more nodes count as lost than were");
  for (const StreamNode& node : lost) {
    if (node.member.standing == Membership::Standing::kGivenUp) continue;
    world_.DeclareLoss(node);
    ++world_.counts["declared losses"];
    if (world_.OneIn(2)) break;
  }
  return true;
}

void Ordeal::Run() {
  for (Host& host : world_.hosts) Attempt(host, [&] { host.Start(); });
  for (int round = 0; round < 2; ++round) world_.Round();
  world_.meanwhile = [this] { Meanwhile(); };
  for (int step = 0; step < kSteps; ++step) Step();
  Heal();
  Recover();
  LeaveAll();
}

void Ordeal::Heal() {
  world_.meanwhile = [] {};
  world_.lake_fault_odds = 0;
  world_.network.cuts.clear();
  while (!world_.stragglers.empty()) world_.LandStraggler();
  for (Host& host : world_.hosts) {
    host.is_paused = host.is_cut_from_lake = false;
    host.disk->faults.Heal();
    host.disk->faults.Arm(-1, Fault::kBeforeEffect);
  }
}

void Ordeal::Recover() {
  const auto is_settled = [&] {
    const auto is_well = [](Host& host) {
      return host.node && host.node->Refusal().empty() &&
             host.node->store().LaneBacklogs().empty() &&
             host.replicator().status().well_peers == host.replicator().status().peers;
    };
    return std::ranges::all_of(world_.hosts, is_well) &&
           std::ranges::count_if(world_.lake.records.nodes, &StreamNode::may_hold_rows) ==
               std::ssize(world_.hosts);
  };
  for (int round = 0; round < 4 || !is_settled(); ++round) {
    Require(round < kRoundsToRecover, "the cluster did not recover");
    for (Host& host : world_.hosts) If(CanStart, [](Host& down) { down.Start(); })(host);
    DeclareLosses();
    world_.Round();
    journal_.Listen();
  }
  for (const StreamNode& node : world_.lake.records.nodes) {
    if (node.is_fenced()) ++world_.counts["takeovers"];
  }
  Require(journal_.Read(world_.lake.latest, /*is_fresh=*/true), "reads did not recover");
}

void Ordeal::LeaveAll() {
  std::vector<int64_t> ids;
  for (Host& host : world_.hosts) {
    if (const int64_t id = journal_.Compose({"main.a", "x"}, false); journal_.Send(id, host))
      ids.push_back(id);
  }
  world_.network.ExchangeAll();
  world_.network.ExchangeAll();
  journal_.Listen();
  Require(std::ranges::any_of(ids, [&](int64_t id) { return journal_.IsAcknowledged(id); }),
          "writes did not recover");
  for (Host& host : world_.hosts) {
    host.node->Leave();
    journal_.Listen();
    host.node.reset();
    Require(journal_.Read(world_.lake.latest, /*is_fresh=*/true), "a node's leaving failed a read");
  }
}

}  // namespace lochan::stream
