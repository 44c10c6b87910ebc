#pragma once

#include "engine/adopt/match_columns.h"
#include "formats/outside_schema.h"

namespace lochan::engine {

// Where the file keeps the schema's columns. It leaves out those that the file lacks, and partition
// columns. One whose stored type does not lead to the table's is kUnsupported.
ColumnMatch MatchStoredColumns(const formats::OutsideSchema& schema, const ParquetReader& reader);

}  // namespace lochan::engine
