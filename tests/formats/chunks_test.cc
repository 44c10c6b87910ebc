#include "formats/iceberg/chunks.h"

#include <gtest/gtest.h>

#include <random>

namespace lochan::formats::iceberg {
namespace {

constexpr int64_t kSnapshots = 60;

std::vector<Item> RandomItems(uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<Item> items(random() % 4000);
  for (int64_t order = 0; Item& item : items) {
    item = {{static_cast<int64_t>(random() % kSnapshots)},
            kNever,
            order++,
            static_cast<int64_t>(random())};
    if (random() % 50 == 0) item.end = {item.begin.value + 1 + static_cast<int64_t>(random() % 20)};
  }
  return items;
}

Chunker ChunkerOf(std::vector<Item> items) {
  return {std::move(items), [](SnapshotId) { return 0; }};
}

std::set<std::string> NamesAt(Chunker& chunker, SnapshotId snapshot) {
  std::set<std::string> names;
  for (const Chunk* chunk : chunker.At(snapshot, {}, true)) names.insert(chunk->name);
  return names;
}

TEST(Chunks, TheyListWhatIsLiveAndEachChangeOnce) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    const std::vector<Item> items = RandomItems(seed);
    Chunker chunker = ChunkerOf(items);
    std::set<std::string> seen;
    std::multiset<int64_t> added;
    for (SnapshotId at; at.value < kSnapshots; at = at.Next()) {
      std::array<std::multiset<int64_t>, 2> listed;
      std::array<std::multiset<int64_t>, 2> wanted;
      for (const Chunk* chunk : chunker.At(at, {}, true)) {
        const bool is_new = seen.insert(chunk->name).second;
        EXPECT_EQ(is_new, chunk->changed_at == at);
        for (const Item& item : chunk->among) {
          if (chunk->Holds(item)) listed.at(chunk->is_of_removed ? 1 : 0).insert(item.key);
          if (is_new && chunk->Adds(item)) added.insert(item.key);
        }
      }
      for (const Item& item : items) {
        if (item.begin <= at && item.end >= at) wanted.at(item.end == at ? 1 : 0).insert(item.key);
      }
      ASSERT_EQ(listed, wanted) << "seed " << seed << " at " << at.value;
    }
    EXPECT_EQ(added.size(), items.size());
  }
}

TEST(Chunks, LaterCommitsLeaveASnapshotsManifestsAlone) {
  constexpr SnapshotId kThen{40};
  for (uint64_t seed = 0; seed < 8; ++seed) {
    std::vector<Item> items = RandomItems(seed);
    Chunker now = ChunkerOf(items);
    std::erase_if(items, [&](const Item& item) { return item.begin > kThen; });
    for (Item& item : items) item.end = item.end > kThen ? kNever : item.end;
    Chunker then = ChunkerOf(items);
    EXPECT_EQ(NamesAt(now, kThen), NamesAt(then, kThen));
  }
}

TEST(Chunks, OneMoreFileRewritesFewOthers) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the run must repeat.
  std::vector<Item> items;
  items.reserve(20'000);
  for (int64_t order = 0; order < 20'000; ++order)
    items.push_back(
        {{std::max<int64_t>(order - 19'800, 0)}, kNever, order, static_cast<int64_t>(random())});
  Chunker chunker = ChunkerOf(items);
  int64_t rewritten = 0;
  for (SnapshotId at{1}; at.value < 200; at = at.Next()) {
    const auto chunks = chunker.At(at, {}, true);
    EXPECT_LT(chunks.size(), 200);
    for (const Chunk* chunk : chunks) rewritten += chunk->changed_at == at ? chunk->files : 0;
  }
  EXPECT_LT(rewritten / 200, 100);
}

}  // namespace
}  // namespace lochan::formats::iceberg
