#pragma once

#include <map>
#include <mutex>
#include <span>
#include <unordered_set>
#include <vector>

#include "core/pending.h"
#include "engine/duckdb.h"

namespace lochan::engine {

// A set of a table's rows, as a statement comes upon them. Safe to use from any thread.
class MarkedRows {
 public:
  // In both, `address` holds the places of the columns of kRowAddress in `rows`.

  // Marks the rows, and leaves in `rows` those that were not marked before.
  void Mark(DataChunk& rows, std::span<const idx_t> address);
  // Leaves in `rows` those that are marked.
  void KeepMarked(DataChunk& rows, std::span<const idx_t> address);

  bool HasRowsOf(FileId file) const { return positions_.contains(file); }
  // Those that have marked rows, in order.
  std::vector<FileId> Files() const;
  // Deletes the marked rows. `committed` is the table without the transaction's changes.
  void DeleteFrom(TableChanges& changes,
                  const std::function<const TableContents&()>& committed) const;

 private:
  template <bool kMark>
  void Select(DataChunk& rows, std::span<const idx_t> address);

  std::mutex mutex_;
  std::map<FileId, std::vector<bool>> positions_;
  std::unordered_set<int64_t> inlined_row_ids_;
};

}  // namespace lochan::engine
