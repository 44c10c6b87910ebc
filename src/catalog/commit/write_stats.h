#pragma once

#include <optional>

#include "catalog/commit/draft.h"
#include "core/definitions.h"
#include "core/stats.h"

namespace lochan {

// Brings a table's statistics up to date. A table has none until it has had rows.
class StatsEditor {
 public:
  // Both arguments must outlive it.
  StatsEditor(const Table& table, std::optional<TableStats>& stats)
      : table_(table), stats_(stats) {}

  // Gives the first of `count` new row ids.
  int64_t TakeRowIds(int64_t count);
  void AddRows(int64_t count, const StatsByField& added);
  void AddBytes(int64_t bytes) { Provide().size_bytes += bytes; }
  void ForgetOutgrownBounds(const Table& before);

 private:
  TableStats& Provide() { return stats_ ? *stats_ : stats_.emplace(); }

  const Table& table_;
  std::optional<TableStats>& stats_;
};

// Writes only the rows that changed.
void WriteStats(ObjectId id, const std::optional<TableStats>& before, const TableStats& after,
                Draft& draft);

}  // namespace lochan
