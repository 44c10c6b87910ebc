#pragma once

#include <map>
#include <optional>

#include "core/batch_keys.h"

namespace lochan::stream {

// The keys of the batches that a retry is checked against.
class RecentKeys {
 public:
  // The content of the batch that has the key's identity.
  std::optional<uint64_t> Find(const BatchKey& key, Instant now) const;
  void Add(const BatchKey& key, Instant arrival);
  // Those that a drain has recorded.
  void Add(const PackedKeys& keys);
  // No key that arrived before this time is remembered.
  Instant Horizon(Instant now) const;

 private:
  using Identity = decltype(BatchKey::identity);
  struct Seen {
    uint64_t content = 0;
    Instant arrival;
  };

  std::map<Identity, Seen> seen_;
  std::multimap<Instant, Identity> by_arrival_;
};

}  // namespace lochan::stream
