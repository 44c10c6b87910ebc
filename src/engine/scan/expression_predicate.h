#pragma once

#include "core/definitions.h"
#include "core/predicate.h"
#include "engine/duckdb.h"

namespace lochan::engine {

// A condition that every row meets for which `filter`, an expression over the scan `get` of
// `table`, is true. It finds what DuckDB does not push into a scan: IS NULL, OR across columns, and
// date parts.
Predicate ToPredicate(ClientContext& context, const Expression& filter, const LogicalGet& get,
                      const Table& table);

}  // namespace lochan::engine
