#pragma once

#include <functional>

#include "engine/attach/transaction.h"
#include "engine/scan/source.h"

namespace lochan::engine {

// Under ORDER BY with LIMIT, DuckDB tightens a filter as it finds better rows. If the scan has such
// a filter, this puts the most promising of `files` first, and gives a test of whether the one at a
// place can still hold such a row. Otherwise it gives nothing.
std::function<bool(size_t)> PrepareForTopRows(LakeTransaction& transaction, const ScanSpec& spec,
                                              FileEntries& files);

}  // namespace lochan::engine
