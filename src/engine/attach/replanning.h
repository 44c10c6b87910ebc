#pragma once

#include "engine/duckdb.h"

namespace lochan::engine {

// Has the connection plan a prepared statement anew each time, if it reads a lake: such a plan
// rests on the statistics of one snapshot. One that only inserts is kept.
void ReplanReadsOfLakes(ClientContext& context);

}  // namespace lochan::engine
