#pragma once

#include "engine/duckdb.h"

namespace lochan::engine {

// Gives a database Lochan's ATTACH types, settings and functions.
void Register(duckdb::ExtensionLoader& loader);

}  // namespace lochan::engine
