#pragma once

#include "core/pending.h"
#include "engine/duckdb.h"

namespace lochan::engine {

// Gives a file that was written outside the lake the table's partitioning, if all its rows are in
// one partition. It reads a key's column only if the file's statistics do not settle that.
void PlaceInPartition(ClientContext& context, const Table& table, NewFile& file);

}  // namespace lochan::engine
