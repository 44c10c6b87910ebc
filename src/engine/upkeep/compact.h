#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/attach/transaction.h"

// Each of these either does all its work on a table or throws, and changes what no snapshot reads.
namespace lochan::engine {

struct CompactionScope {
  std::shared_ptr<const Table> table;
  std::function<bool(const DataFile&)> includes;
  bool dry_run = false;
};

// What became of one set of files. A dry run expects one file of it.
struct Compacted {
  int64_t files_read = 0;
  int64_t files_written = 0;
};

struct MergeLimits {
  int64_t least_file_bytes = 0;
  std::optional<int64_t> file_bytes_below;  // By default, the target file size.
  std::optional<int64_t> most_merges;
};

// Joins small files of one partition and shape that have no deleted rows. Each row keeps its
// snapshot, so the old files are needed by none.
std::vector<Compacted> MergeFiles(LakeTransaction& transaction, const CompactionScope& scope,
                                  const MergeLimits& limits);

// Writes the live rows of each file that has lost at least that share of its rows anew, in the
// table's present shape, partitioning and order. With no threshold, it takes every file. Earlier
// snapshots keep the old ones.
std::vector<Compacted> RewriteFiles(LakeTransaction& transaction, const CompactionScope& scope,
                                    std::optional<double> threshold);

}  // namespace lochan::engine
