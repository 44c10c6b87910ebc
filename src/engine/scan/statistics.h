#pragma once

#include "engine/scan/scan_function.h"

// What DuckDB's optimizer may take for certain about a scan. It all comes from the files that the
// scan would read, and never from the table-wide statistics, which other writers let go stale.
namespace lochan::engine {

// Null where nothing is known.
unique_ptr<BaseStatistics> ColumnStatisticsOf(ClientContext& context, const ScanBinding& binding,
                                              column_t column);

// Lets DuckDB answer count(*), min and max without a scan. Empty where that is not certain.
vector<PartitionStatistics> ExactStatisticsOf(ClientContext& context, const ScanBinding& binding);

}  // namespace lochan::engine
