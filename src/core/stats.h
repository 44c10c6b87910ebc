#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "core/ids.h"
#include "core/types.h"

namespace lochan {

// What is known of one leaf column in some rows, as the catalog stores it. An empty field is
// unknown. The bounds leave out NULL and NaN, and need not be values that occur.
struct ColumnStats {
  std::optional<int64_t> size_bytes;
  std::optional<int64_t> value_count;  // Without NULLs.
  std::optional<int64_t> null_count;
  std::optional<std::string> min;
  std::optional<std::string> max;
  std::optional<bool> contains_nan;
  std::optional<std::string> extra;

  bool operator==(const ColumnStats&) const = default;
};

using StatsByField = std::map<FieldId, ColumnStats>;

// A row of `ducklake_table_column_stats`: bounds on every row that the table has ever held.
struct TableColumnStats {
  std::optional<bool> contains_null;
  std::optional<bool> contains_nan;
  std::optional<std::string> min;
  std::optional<std::string> max;
  std::optional<std::string> extra;

  bool operator==(const TableColumnStats&) const = default;
};

struct TableStats {
  int64_t record_count = 0;  // Rows ever inserted; deletes do not lower it.
  int64_t next_row_id = 0;
  int64_t size_bytes = 0;
  std::map<FieldId, TableColumnStats> columns;

  bool operator==(const TableStats&) const = default;
};

// Whether the type has statistics in `extra`, and no bounds.
inline bool HasExtraStats(Type type) {
  return type.id == TypeId::kGeometry || type.id == TypeId::kVariant;
}

// Statistics that hold for the rows of both.
ColumnStats Union(Type type, const ColumnStats& left, const ColumnStats& right);

// The table's bounds once it also holds the `added` rows. `before` is empty for its first rows.
//
// Other writers take a row without bounds to mean that the column has had no value yet. So where
// the bounds are no longer known this gives none, and the row must go for good.
std::optional<TableColumnStats> Widen(Type type, const std::optional<TableColumnStats>& before,
                                      const ColumnStats& added);

// Makes bounds fit for every catalog: long text is cut to a looser bound, and one that cannot be
// stored or read back is dropped.
void MakeStorable(Type type, ColumnStats& stats);

}  // namespace lochan
