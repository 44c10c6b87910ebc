#pragma once

#include <optional>

#include "catalog/commit/draft.h"
#include "core/definitions.h"
#include "core/stats.h"

namespace lochan {

// Brings a table's statistics up to date, and writes only the rows that changed.
class StatsWriter {
 public:
  // Both arguments must outlive it.
  StatsWriter(const Table& table, const std::optional<TableStats>& before)
      : table_(table), before_(before), after_(before.value_or(TableStats())) {}

  // Gives the first of `count` new row ids.
  int64_t TakeRowIds(int64_t count);
  void AddRows(int64_t count, const StatsByField& stats);
  void AddBytes(int64_t bytes);
  void ForgetOutgrownBounds(const Table& before);

  void Write(ObjectId id, Draft& draft) const;

 private:
  const Table& table_;
  const std::optional<TableStats>& before_;
  TableStats after_;
  bool changed_ = false;
};

}  // namespace lochan
