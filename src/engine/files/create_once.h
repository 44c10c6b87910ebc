#pragma once

#include <string>
#include <string_view>

#include "engine/duckdb.h"

namespace lochan::engine {

// Makes a file, durably and whole, unless there is one. Of several that try on a local disk or in
// an S3-compatible store, only one is told true. After an exception it may be there or not.
[[nodiscard]] bool CreateOnce(ClientContext& context, const std::string& path,
                              std::string_view bytes);

}  // namespace lochan::engine
