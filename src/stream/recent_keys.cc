#include "stream/recent_keys.h"

namespace lochan::stream {

std::optional<uint64_t> RecentKeys::Find(const BatchKey& key, Instant now) const {
  const auto found = seen_.find(key.identity);
  if (found == seen_.end() || found->second.arrival < now - kKeyLife) return std::nullopt;
  return found->second.content;
}

void RecentKeys::Add(const BatchKey& key, Instant arrival) {
  const auto [entry, is_new] = seen_.try_emplace(key.identity, key.content, arrival);
  if (!is_new) {
    if (entry->second.arrival >= arrival) return;
    auto older = by_arrival_.lower_bound(entry->second.arrival);
    while (older->second != key.identity) ++older;
    by_arrival_.erase(older);
    entry->second = {key.content, arrival};
  }
  by_arrival_.emplace_hint(by_arrival_.end(), arrival, key.identity);
  if (seen_.size() <= kMostKeys) return;
  seen_.erase(by_arrival_.begin()->second);
  by_arrival_.erase(by_arrival_.begin());
}

void RecentKeys::Add(const PackedKeys& keys) {
  for (const KeyedArrival& batch : keys.Unpack()) Add(batch.key, batch.arrival);
}

Instant RecentKeys::Horizon(Instant now) const {
  return std::max(now - kKeyLife,
                  seen_.size() < kMostKeys ? Instant() : by_arrival_.begin()->first);
}

}  // namespace lochan::stream
