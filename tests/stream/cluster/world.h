#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "stream/memory_archive.h"
#include "stream/memory_disk.h"
#include "stream/node.h"
#include "stream/reading.h"

// The machines, the lake and the network of a cluster in memory, on one thread. Nothing happens
// unless a test makes it.
namespace lochan::stream {

struct World;

// A machine: its disk, its clock, its line to the lake, and the server on it, if that is up.
class Host final : public Environment, public Archive {
 public:
  Host(World& world, size_t number);

  size_t number;
  NodeOptions options;
  std::shared_ptr<MemoryDisk> disk = std::make_shared<MemoryDisk>();
  std::optional<Node> node;
  std::string name;  // Of the last node that ran on the disk.
  std::chrono::microseconds skew{};
  bool is_paused = false;
  bool is_cut_from_lake = false;
  // While a thread of the server's waits for the lake, its others go on.
  int calls = 0;
  bool is_only_committing = false;

  bool is_dying() const { return disk->faults.is_down() && disk->faults.fault() >= Fault::kKill; }
  bool can_act() const { return node && !is_paused && !is_dying(); }
  Replicator& replicator() { return node->member()->replicator(); }

  void Start();
  void Crash(bool cuts_power);

  Instant Now() override;
  void Sleep(std::chrono::microseconds duration) override;
  uint64_t RandomBits() override;

  StreamRecords Load() override;
  std::vector<PackedKeys> LoadKeys(std::optional<SnapshotId> after) override;
  std::map<BatchKey, Instant> FirstArrivalsOf(const std::string& dataset) override;
  void Join(const StreamNode& joiner) override;
  void Store(const NodeReport& report) override;
  void RecordLoss(const StreamLoss& loss) override;
  SnapshotId Commit(const Drain& drain, std::span<const std::string> records) override;

 private:
  // The effect may be kept, to land late.
  void Call(const std::function<void()>& effect, bool is_commit = false);

  World& world_;
  bool heard_too_few_ = false;  // When it last asked for first arrivals.
};

// One shipment is under way from a run to a peer, but any number that were given up on.
class Network {
 public:
  explicit Network(World& world) : world_(world) {}

  std::set<std::pair<size_t, size_t>> cuts;  // From one host to another.
  bool forges_receipts = false;

  void Ship(Host& host, const StreamNode& peer);
  // These three pick by chance, and are false if there was nothing to pick.
  bool DeliverOne(bool keeps_a_copy);
  bool LoseOne();
  bool GiveUpOnOne();
  // Each host that can ships to each peer, and gets its reply or gives up.
  void ExchangeAll();

 private:
  struct Trip {
    Host* sender;
    Origin origin;
    Host* receiver;
    Replicator::Shipment shipment;
  };
  struct Packet {
    std::shared_ptr<const Trip> trip;
    std::optional<std::string> reply;
  };

  void Deliver(const Packet& packet);
  // False if its sender has gone, or has given up on it.
  bool End(const std::shared_ptr<const Trip>& trip);
  void GiveUp(const std::shared_ptr<const Trip>& trip);

  World& world_;
  std::vector<std::shared_ptr<const Trip>> trips_;
  std::deque<Packet> packets_;
};

struct World {
  World(uint64_t seed, size_t host_count, int64_t copies);

  SeededEnvironment chance;  // And the true time.
  Faults no_faults;
  MemoryArchive lake{no_faults};
  std::deque<Host> hosts;
  Network network{*this};

  int64_t lake_fault_odds = 0;  // One call in so many fails, if it is not zero.
  std::vector<std::function<void()>> stragglers;
  std::function<void()> meanwhile = [] {};  // Before and after each call on the lake.
  bool hides_fences = false;
  bool silence_looks_empty = false;
  bool hides_first_arrivals = false;
  std::set<int64_t> drained_blindly;  // The rows whose drainer heard too few members.
  std::map<std::string, int64_t> counts;

  bool OneIn(int64_t odds) { return odds > 0 && chance.Below(odds) == 0; }
  void LandStraggler();
  // Each host that can beats, ships, drains what is due and tidies. One that is fenced stops.
  void Round();

  // As the engine does it, with `meanwhile` between the steps.
  struct View {
    Reading reading;
    std::map<std::string, std::vector<Row>> drained;  // By dataset.
    std::map<std::string, std::vector<Row>> hot;
  };
  // Empty if a node went away in the middle, which fails a query.
  std::optional<View> Read(SnapshotId snapshot, bool is_fresh,
                           const std::set<size_t>& unreachable = {});
  void DeclareLoss(const StreamNode& node);
};

// Takes a failure that faults explain as the end of the action, and any other as a broken promise.
void Attempt(Host& host, const std::function<void()>& action);

}  // namespace lochan::stream
