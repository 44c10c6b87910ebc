#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "engine/duckdb.h"
#include "engine/scan/table_state.h"
#include "engine/scan/virtual_columns.h"

namespace lochan::engine {

// What a scan gives. Its sources share it.
struct ScanSpec {
  TableState state;
  vector<ColumnIndex> columns;  // Places among the table's columns, or ids of virtual ones.
  vector<LogicalType> types;
  optional_ptr<const TableFilterSet> filters;  // By place in `columns`.
  // The files are being replaced. Cached, they would fill `memory_limit` and push out what is used.
  bool is_last_read = false;

  // Null for a virtual column.
  const Column* TableColumn(idx_t place) const {
    return columns[place].IsVirtualColumn()
               ? nullptr
               : &state.table->columns.at(columns[place].GetPrimaryIndex());
  }
  // Whether it gives each file's place among all of the table's.
  bool NumbersFiles() const {
    return std::ranges::count(columns, kFileIndexColumn, &ColumnIndex::GetPrimaryIndex) > 0;
  }
  const TableFilter* FilterOn(idx_t place) const {
    if (!filters) return nullptr;
    const auto found = filters->filters.find(place);
    return found == filters->filters.end() ? nullptr : found->second.get();
  }
};

// A row group, by its rows' positions in their file.
struct RowRange {
  int64_t first = 0;
  int64_t end = 0;

  auto operator<=>(const RowRange&) const = default;
};

// For each of some files, the groups that may have a wanted row, in order, unless all must be read.
// If it is empty, that holds for every file.
using GroupsByFile = std::vector<std::optional<std::vector<RowRange>>>;

// Reads one piece of a table, on one thread.
class RowCursor {
 public:
  virtual ~RowCursor() = default;

  // Fills `rows`, which is reset, with live rows that pass the filters, if only with none. False
  // at the end.
  virtual bool Next(DataChunk& rows) = 0;
};

using CursorMaker = std::function<std::unique_ptr<RowCursor>(ClientContext&, const ScanSpec&)>;

}  // namespace lochan::engine
