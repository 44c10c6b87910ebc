#pragma once

#include "engine/duckdb.h"

namespace lochan::engine {

// lochan_iceberg_scan, which needs no lake.
TableFunction IcebergScanFunction();

}  // namespace lochan::engine
