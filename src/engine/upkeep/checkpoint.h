#pragma once

#include <string>

#include "engine/duckdb.h"

namespace lochan::engine {

// Runs each step of upkeep on the lake, with its defaults, in a transaction of its own. A step that
// fails does not stop the next, and all failures are reported at the end.
void RunCheckpoint(ClientContext& context, const std::string& lake);

}  // namespace lochan::engine
