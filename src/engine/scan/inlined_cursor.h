#pragma once

#include <memory>
#include <span>

#include "engine/scan/source.h"

namespace lochan::engine {

// Reads `rows`, a part of `batch`. `first_position` is how many inlined rows come before them.
std::unique_ptr<RowCursor> ReadInlined(ClientContext& context, const ScanSpec& spec,
                                       const InlinedRows& batch, std::span<const InlinedRow> rows,
                                       int64_t first_position);

}  // namespace lochan::engine
