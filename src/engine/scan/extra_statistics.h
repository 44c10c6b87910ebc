#pragma once

#include <span>

#include "core/definitions.h"
#include "core/predicate.h"
#include "engine/duckdb.h"

namespace lochan::engine {

// What DuckDB's optimizer may be told of a GEOMETRY or VARIANT leaf, given what is known of each
// `part` of the table: the extent of the geometries, or the one primitive type of the variants.
BaseStatistics ExtraStatisticsOf(const Column& leaf, std::span<const ValueRange> parts);

}  // namespace lochan::engine
