#pragma once

#include <span>

#include "catalog/driver.h"
#include "core/contents.h"
#include "engine/duckdb.h"

// Values to and from the cells in which a catalog holds inlined rows.
namespace lochan::engine {

// Appends a cell to each of `rows`. False if a value would not come back from the catalog as it is.
[[nodiscard]] bool EncodeColumn(const Backend& backend, const Column& column, Vector& values,
                                std::span<InlinedRow> rows);

// Fills `values`, which has the column's type, from the cell at `index` of each row.
void DecodeColumn(std::span<const InlinedRow> rows, size_t index, Vector& values);

Cell NativeCell(Value value);
const Value& NativeValue(const Cell::Native& native);

}  // namespace lochan::engine
