#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "formats/iceberg/shapes.h"

// Decides which files share a manifest. That depends on the table's history alone, so servers agree
// without a word, and a commit changes only the manifests that hold its files.
namespace lochan::formats::iceberg {

// A data file or a delete file, for as long as it is live.
struct Item {
  SnapshotId begin;
  SnapshotId end = kNever;
  int64_t order = 0;  // Among those that begin together.
  int64_t key = 0;    // A hash of what it holds.
  int64_t rows = 0;
  size_t owner = 0;  // These three are the caller's.
  SnapshotId first;
  SnapshotId last;
};

// What one manifest lists.
struct Chunk {
  bool Holds(const Item& item) const {
    return is_of_removed ? item.end == changed_at : item.end > changed_at;
  }
  bool Adds(const Item& item) const { return !is_of_removed && item.begin == changed_at; }

  std::string name;  // A hash of all that decides its contents.
  std::span<const Item> among;
  SnapshotId changed_at;
  bool is_of_removed = false;
  int64_t files = 0;
  int64_t rows = 0;
  int64_t added_files = 0;
  int64_t added_rows = 0;
};

class Chunker {
 public:
  // `context` gives a hash of all else that decides a manifest which last changed at a snapshot.
  Chunker(std::vector<Item> items, std::function<int64_t(SnapshotId)> context);

  // Those with the items that are live at the snapshot, and those with the items that it removed.
  // None counts as changed before `era`. They last as long as this does.
  std::vector<const Chunk*> At(SnapshotId snapshot, SnapshotId era, bool with_removed);

 private:
  struct Run {
    std::vector<SnapshotId> ends;  // In order, and each once.
    std::map<std::pair<SnapshotId, bool>, Chunk> versions;
  };

  const Chunk& VersionOf(Run& run, std::span<const Item> items, SnapshotId changed_at,
                         bool is_of_removed) const;

  std::vector<Item> items_;
  std::function<int64_t(SnapshotId)> context_;
  // Where runs of about a thousand end, and of a few dozen. The short ones serve for the newest
  // items, whose run changes with each commit.
  std::vector<size_t> long_ends_;
  std::vector<size_t> short_ends_;
  std::map<std::pair<size_t, size_t>, Run> runs_;
};

}  // namespace lochan::formats::iceberg
