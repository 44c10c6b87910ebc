#include "formats/iceberg/chunks.h"

#include <algorithm>

#include "formats/digest.h"

namespace lochan::formats::iceberg {

Chunker::Chunker(std::vector<Item> items, std::function<int64_t(SnapshotId)> context)
    : items_(std::move(items)), context_(std::move(context)) {
  constexpr int64_t kLongRun = 1024;
  constexpr int64_t kShortRun = 32;
  const auto place_of = [](const Item& item) { return std::tie(item.begin, item.order, item.key); };
  // All but those of upkeep and the catalog's own rows come in order.
  const auto disorder = std::ranges::is_sorted_until(items_, {}, place_of);
  std::ranges::sort(disorder, items_.end(), {}, place_of);
  std::ranges::inplace_merge(items_, disorder, {}, place_of);
  for (size_t place = 0; place < items_.size(); ++place) {
    if (items_[place].key % kLongRun == 0) long_ends_.push_back(place + 1);
    if (items_[place].key % kShortRun == 0) short_ends_.push_back(place + 1);
  }
}

const Chunk& Chunker::VersionOf(Run& run, std::span<const Item> items, SnapshotId changed_at,
                                bool is_of_removed) const {
  const auto [known, is_new] = run.versions.try_emplace({changed_at, is_of_removed});
  Chunk& chunk = known->second;
  if (!is_new) return chunk;
  chunk = {.among = items, .changed_at = changed_at, .is_of_removed = is_of_removed};
  Digest digest;
  digest.Add(context_(changed_at)).Add(changed_at.value).Add(is_of_removed ? 1 : 0);
  for (const Item& item : items) {
    if (!chunk.Holds(item)) continue;
    digest.Add(item.key).Add(item.begin.value);
    ++chunk.files;
    chunk.rows += item.rows;
    chunk.added_files += chunk.Adds(item) ? 1 : 0;
    chunk.added_rows += chunk.Adds(item) ? item.rows : 0;
  }
  chunk.name = digest.Hex();
  return chunk;
}

std::vector<const Chunk*> Chunker::At(SnapshotId snapshot, SnapshotId era, bool with_removed) {
  const size_t count =
      std::ranges::upper_bound(items_, snapshot, {}, &Item::begin) - items_.begin();
  std::vector<const Chunk*> chunks;
  size_t start = 0;
  const auto add_until = [&](size_t end) {
    const auto items = std::span(items_).subspan(start, end - start);
    const auto [known, is_new] = runs_.try_emplace({std::exchange(start, end), end});
    Run& run = known->second;
    if (is_new) {
      for (const Item& item : items) {
        if (item.end != kNever) run.ends.push_back(item.end);
      }
      std::ranges::sort(run.ends);
      run.ends.erase(std::ranges::unique(run.ends).begin(), run.ends.end());
    }
    // A manifest is new with each change, or a reader of several snapshots would take its files for
    // added twice.
    const auto later = std::ranges::upper_bound(run.ends, snapshot);
    const SnapshotId removed_at = later == run.ends.begin() ? SnapshotId() : *std::prev(later);
    const SnapshotId changed_at = std::max({items.back().begin, removed_at, era});
    for (const bool is_of_removed : {false, true}) {
      if (is_of_removed && (!with_removed || removed_at != snapshot)) continue;
      const Chunk& chunk = VersionOf(run, items, changed_at, is_of_removed);
      if (chunk.files > 0) chunks.push_back(&chunk);
    }
  };
  for (const auto* ends : {&long_ends_, &short_ends_}) {
    for (auto end = std::ranges::upper_bound(*ends, start); end != ends->end() && *end <= count;
         ++end)
      add_until(*end);
  }
  if (start < count) add_until(count);
  return chunks;
}

}  // namespace lochan::formats::iceberg
