#pragma once

#include "engine/duckdb.h"

namespace lochan::engine {

// lochan_match_events(rows, …) runs a matcher over rows of a key as a blob, a time, a role and
// anything else, which are in the matcher's order. It gives `events`, a list of that last column,
// and `is_closed`. With `steps` it finds sequences, and otherwise transactions.
TableFunction MatchEventsFunction();

}  // namespace lochan::engine
