#pragma once

#include "engine/duckdb.h"

namespace lochan::engine {

// Has the literal rows of INSERT INTO <a lake's table> VALUES cast a column at a time, before the
// optimizer sees them. DuckDB would optimize and evaluate each value as an expression of its own,
// which takes longer than a small commit does.
void RegisterValuesFolding(DBConfig& config);

}  // namespace lochan::engine
