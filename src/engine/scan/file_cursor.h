#pragma once

#include <memory>

#include "engine/scan/open_file.h"

namespace lochan::engine {

// Reads the row groups that start at a position in [first, end). `index` is the file's place in
// its table.
std::unique_ptr<RowCursor> ReadFile(ClientContext& context, const ScanSpec& spec,
                                    std::shared_ptr<const OpenFile> file, idx_t index,
                                    int64_t first, int64_t end);

}  // namespace lochan::engine
