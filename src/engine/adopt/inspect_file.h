#pragma once

#include <memory>
#include <string>

#include "core/pending.h"
#include "engine/adopt/match_columns.h"

namespace lochan::engine {

// One that is missing, damaged or encrypted is kInvalid.
shared_ptr<ParquetReader> OpenForeignFile(ClientContext& context, const std::string& path);

// Describes a Parquet file as one of the table's, with its path as given. Beyond the footer it
// reads only the columns that need it: NOT NULL ones that the footer does not vouch for, partition
// keys, GEOMETRY and VARIANT. A file that the table could not hold is kInvalid.
NewFile InspectFile(ClientContext& context, const std::shared_ptr<const Table>& table,
                    const std::string& path, const MatchOptions& options);

}  // namespace lochan::engine
