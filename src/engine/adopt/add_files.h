#pragma once

#include <span>
#include <string>

#include "engine/adopt/match_columns.h"
#include "engine/attach/transaction.h"

namespace lochan::engine {

// Makes the Parquet files that `patterns` name part of the table, each once, and all or none. A
// file stays its owner's until the commit. One that the catalog already names is added under a new
// name, unless the table holds it now, which is kInvalid.
void AddDataFiles(LakeTransaction& transaction, const std::shared_ptr<const Table>& table,
                  std::span<const std::string> patterns, const MatchOptions& options);

}  // namespace lochan::engine
