#pragma once

#include <functional>
#include <string>

#include "engine/duckdb.h"

namespace lochan::engine {

// Gives the actions of a checkpoint in Parquet as the lines of a commit, some thousands at a time.
void ReadCheckpointAsJson(ClientContext& context, const OpenFileInfo& file,
                          const std::function<void(std::string)>& take);

}  // namespace lochan::engine
