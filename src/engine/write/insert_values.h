#pragma once

#include "engine/duckdb.h"

// INSERT … VALUES into a lake, as one operator with nothing to optimize. Planning a tree of them
// would take longer than the commit.
namespace lochan::engine {

void RegisterInsertValues(DBConfig& config);

// Call it before each execution of a prepared statement. DuckDB plans one anew whenever a value is
// not of its parameter's type, as a small integer is not. Once that has happened to such
// an insert, it takes its parameters from here, and casts them itself.
void OfferParameters(PreparedStatementData& prepared,
                     const case_insensitive_map_t<BoundParameterData>& values);

}  // namespace lochan::engine
