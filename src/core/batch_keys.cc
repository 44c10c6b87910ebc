#include "core/batch_keys.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "core/error.h"
#include "core/text.h"

namespace lochan {

// A pack is their very bytes.
static_assert(std::endian::native == std::endian::little && sizeof(KeyedArrival) == 32);

void PackedKeys::Add(const KeyedArrival& batch) {
  text += ToHex({reinterpret_cast<const char*>(&batch), sizeof(batch)});
  last_arrival = std::max(last_arrival, batch.arrival);
}

std::vector<KeyedArrival> PackedKeys::Unpack() const {
  const auto bytes = FromHex(text);
  if (!bytes || bytes->size() % sizeof(KeyedArrival) != 0)
    throw Error(ErrorKind::kCorrupt, "The catalog's keys of a drain's batches are malformed");
  std::vector<KeyedArrival> batches(bytes->size() / sizeof(KeyedArrival));
  std::ranges::copy(*bytes, reinterpret_cast<char*>(batches.data()));
  return batches;
}

void DrainedKeys::Add(const KeyedArrival& batch, SnapshotId snapshot) {
  seen_.emplace(batch.key, Seen{batch.arrival, snapshot});
}

void DrainedKeys::Add(const PackedKeys& pack) {
  Pack added{pack.last_arrival};
  for (const KeyedArrival& batch : pack.Unpack()) {
    added.first_arrival = std::min(added.first_arrival, batch.arrival);
    added.keys.push_back(seen_.emplace(batch.key, Seen{batch.arrival, pack.snapshot}));
  }
  packs_.emplace(pack.last_arrival, std::move(added));
}

bool DrainedKeys::IsRepeated(const KeyedArrival& batch, SnapshotId by) const {
  const auto [first, end] = seen_.equal_range(batch.key);
  return std::any_of(first, end, [&](const auto& entry) {
    const Seen& seen = entry.second;
    return seen.snapshot <= by && seen.arrival >= batch.arrival - kKeyLife &&
           seen.arrival <= batch.arrival + kKeyLife;
  });
}

Instant DrainedKeys::Horizon(Instant now) const {
  size_t count = 0;
  Instant earliest = now;
  for (const auto& [last_arrival, pack] : std::views::reverse(packs_)) {
    count += pack.keys.size();
    earliest = std::min(earliest, pack.first_arrival);
    if (count >= kMostKeys) return std::max(earliest, now - kKeyLife);
  }
  return now - kKeyLife;
}

void DrainedKeys::ForgetBefore(Instant time) {
  for (; !packs_.empty() && packs_.begin()->first < time; packs_.erase(packs_.begin())) {
    for (const auto& key : packs_.begin()->second.keys) seen_.erase(key);
  }
}

}  // namespace lochan
