#pragma once

#include <vector>

#include "engine/duckdb.h"

namespace lochan::engine {

// ducklake_table_changes, _insertions and _deletions, each of a lake, a schema, a table and the
// first and last snapshots, by version or by time.
std::vector<TableFunctionSet> FeedFunctions();

}  // namespace lochan::engine
