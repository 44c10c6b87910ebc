#pragma once

#include "core/stats.h"
#include "engine/adopt/match_columns.h"

namespace lochan::engine {

// What the file's footer and path say for certain of the table's leaves, fit for the catalog. The
// bounds may be looser than the values, and whether there is a NaN stays unknown.
StatsByField FooterStats(const Table& table, const ParquetReader& reader, const ColumnMatch& match);

}  // namespace lochan::engine
