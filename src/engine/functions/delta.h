#pragma once

#include "engine/duckdb.h"

namespace lochan::engine {

// lochan_delta_scan, which needs no lake.
TableFunction DeltaScanFunction();

}  // namespace lochan::engine
