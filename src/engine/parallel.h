#pragma once

#include <functional>

#include "engine/duckdb.h"

namespace lochan::engine {

// Calls `work` with each number below `count`, on DuckDB's threads, and stops at an error.
void ForEachInParallel(ClientContext& context, const std::string& activity, size_t count,
                       const std::function<void(size_t)>& work);

// The same on this thread and on new ones, for work that waits, or that a running query needs at
// once.
void ForEachOnOwnThreads(size_t threads, size_t count, const std::function<void(size_t)>& work);

}  // namespace lochan::engine
