#pragma once

#include <span>

#include "engine/duckdb.h"

namespace lochan::engine {

// The expressions of one row to insert, by column. Each has its column's type, though a parameter's
// value need not.
using ValueRow = std::vector<const Expression*>;

// DuckDB evaluates a VALUES list a cell at a time, each with vectors of full size. This casts all
// literals and parameters of one type together.
void EvaluateValueRows(ClientContext& context, std::span<const ValueRow> rows, DataChunk& out);

}  // namespace lochan::engine
