#pragma once

#include <string>

#include "duckdb/common/types/data_chunk.hpp"
#include "duckdb/main/client_context.hpp"

namespace lochan::engine {

// Does what INSERT … BY NAME would, in the context's open transaction, without planning a
// statement. False, with nothing done, if that takes more than casts, or is refused before it runs.
bool AppendByName(duckdb::ClientContext& context, const std::string& lake,
                  const std::string& schema, const std::string& table,
                  const duckdb::vector<std::string>& names, duckdb::DataChunk& rows);

}  // namespace lochan::engine
