#pragma once

#include "engine/duckdb.h"

namespace lochan::engine {

// Has read_parquet skip files and row groups by the folder indexes of the lakes that are attached.
void RegisterFolderScans(DBConfig& config);

}  // namespace lochan::engine
