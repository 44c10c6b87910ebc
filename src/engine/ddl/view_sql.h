#pragma once

#include <string>

#include "core/definitions.h"
#include "engine/duckdb.h"

// A stored view names its own lake by a placeholder, so that it works under any alias.
namespace lochan::engine {

std::string StoreViewQuery(const SelectStatement& query, const std::string& alias,
                           const Definitions& definitions);

// SQL that DuckDB cannot parse gives a query that says so, and the view can still be dropped.
unique_ptr<SelectStatement> LoadViewQuery(const View& view, const std::string& alias);

}  // namespace lochan::engine
