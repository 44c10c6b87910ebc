#pragma once

#include "engine/duckdb.h"
#include "engine/scan/table_state.h"

namespace lochan::engine {

// Leaves out the rows of the file that are deleted in `state`. Null if there are none. What its
// delete file says is kept in DuckDB's object cache, within the memory limit.
unique_ptr<DeleteFilter> FilterOfDeletedRows(ClientContext& context, const TableState& state,
                                             const FileEntry& entry);

unique_ptr<DeleteFilter> FilterOfRows(std::span<const int64_t> deleted, const DataFile& file);

}  // namespace lochan::engine
