#pragma once

#include <optional>

#include "core/contents.h"
#include "engine/duckdb.h"

// Files that were written outside the lake get their field ids from a name mapping.
namespace lochan::engine {

// Leaves the reader's columns with the ids under which the table knows them, and with no others.
// A file that has neither ids nor a mapping is taken to have the table's first columns in order,
// and is kUnsupported if its names speak against that.
void ProvideFieldIds(const Table& table, const DataFile& file, ParquetReader& reader);

// The column's value in every row of the file, if the mapping takes it from `path`.
std::optional<Value> ValueFromPath(const DataFile& file, const std::string& path,
                                   const Column& column);

}  // namespace lochan::engine
