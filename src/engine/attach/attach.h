#pragma once

#include "engine/duckdb.h"

namespace lochan::engine {

// ATTACH 'ducklake:...' and ATTACH 'lochan:...', which are the same.
void RegisterAttachTypes(DBConfig& config);

}  // namespace lochan::engine
