#pragma once

#include <optional>
#include <string>

#include "engine/duckdb.h"

namespace lochan::engine {

// `lake.f(...)`, which stands for `ducklake_f('lake', ...)`, and for the change feed's functions,
// `ducklake_f('lake', 'schema', ...)`. Empty if there is no such function.
std::optional<TableFunctionSet> FindShorthand(const std::string& lake, const std::string& schema,
                                              const std::string& name);

}  // namespace lochan::engine
