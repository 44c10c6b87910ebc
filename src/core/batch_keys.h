#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "core/calendar.h"
#include "core/ids.h"

// How a batch that is sent again is known.
namespace lochan {

// A key is remembered for so long, unless so many others have come since.
inline constexpr std::chrono::hours kKeyLife{24};
inline constexpr size_t kMostKeys = 100'000;

struct BatchKey {
  std::array<uint64_t, 2> identity{};
  uint64_t content = 0;

  auto operator<=>(const BatchKey&) const = default;
};

struct KeyedArrival {
  BatchKey key;
  Instant arrival;
};

// The keys of a drain's batches, as the catalog has them.
struct PackedKeys {
  Instant last_arrival;
  std::string text;
  SnapshotId snapshot;  // Recorded only for the drains of a cluster.

  void Add(const KeyedArrival& batch);
  // Throws kCorrupt.
  std::vector<KeyedArrival> Unpack() const;
};

// The keyed batches that a lake has. In a cluster, a retry may reach another node than the first
// try did, so the logs may hold a batch twice, and drains and reads leave out what repeats these.
class DrainedKeys {
 public:
  void Add(const KeyedArrival& batch, SnapshotId snapshot = {});
  void Add(const PackedKeys& pack);
  bool IsRepeated(const KeyedArrival& batch, SnapshotId by = {INT64_MAX}) const;

  // No batch that arrives from now on need be checked against a key from before this time.
  Instant Horizon(Instant now) const;
  // Only whole packs.
  void ForgetBefore(Instant time);

 private:
  struct Seen {
    Instant arrival;
    SnapshotId snapshot;
  };
  using ByKey = std::multimap<BatchKey, Seen>;
  struct Pack {
    Instant first_arrival;
    std::vector<ByKey::iterator> keys;
  };

  ByKey seen_;
  std::multimap<Instant, Pack> packs_;  // By their last arrivals.
};

}  // namespace lochan
