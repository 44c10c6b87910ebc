#include "search/token_table.h"

#include <xxhash.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

namespace lochan::search {

// Its tail starts with a zero and goes on, as that of no short token does.
TokenTable::Key TokenTable::KeyOfLong(std::string_view token) {
  return {XXH3_64bits(token.data(), token.size()) | 1U, token.size() << 8U};
}

void TokenTable::Insert(Slot& slot, const Key& key, std::string_view token, Group group) {
  slot = {key, static_cast<uint32_t>(size()), group};
  sightings_.emplace_back(slot.token, group);
  bytes_ += token;
  ends_.push_back(bytes_.size());
  if (2 * size() <= slots_.size()) return;
  for (const Slot& moved : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (moved.key.head == 0) continue;
    size_t place = moved.key.Hash();
    while (slots_[place & (slots_.size() - 1)].key.head != 0) ++place;
    slots_[place & (slots_.size() - 1)] = moved;
  }
}

size_t TokenTable::BytesInMemory() const {
  return (slots_.size() * sizeof(Slot)) + bytes_.capacity() +
         (ends_.capacity() * sizeof(ends_[0])) + (sightings_.capacity() * sizeof(sightings_[0])) +
         (sightings_.size() * sizeof(Group));
}

TokenTable::Sorted TokenTable::Sort() {
  constexpr size_t kBytesInOrder = 6;
  slots_ = std::vector<Slot>();
  Sorted sorted{.starts = std::vector<uint32_t>(size() + 1), .groups = Groups(sightings_.size())};
  for (const auto& [token, group] : sightings_) ++sorted.starts[token];
  std::inclusive_scan(sorted.starts.begin(), sorted.starts.end(), sorted.starts.begin());
  for (const auto& [token, group] : std::views::reverse(sightings_))
    sorted.groups[--sorted.starts[token]] = group;

  sorted.entries.reserve(size());
  for (uint32_t token = 0; token < size(); ++token) {
    const std::string_view text = (*this)[token];
    uint64_t order = (uint64_t{KindsOf(text)} << 8U) | text.size();
    for (size_t i = 0; i < kBytesInOrder; ++i)
      order = (order << 8U) | (i < text.size() ? static_cast<uint8_t>(text[i]) : 0U);
    sorted.entries.push_back({order, token});
  }
  std::ranges::sort(sorted.entries, [&](const Sorted::Entry& one, const Sorted::Entry& other) {
    return one.order != other.order ? one.order < other.order
                                    : (*this)[one.token] < (*this)[other.token];
  });
  return sorted;
}

}  // namespace lochan::search
