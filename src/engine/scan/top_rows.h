#pragma once

#include <functional>

#include "engine/scan/source.h"

namespace lochan::engine {

// Under ORDER BY with LIMIT, DuckDB tightens a filter as it finds better rows. If the scan has such
// a filter, this puts the most promising of `files` first, and gives a test of whether the one at a
// place can still hold such a row. Otherwise it gives nothing. `ranges_of` gives a
// leaf's range in each of the files.
std::function<bool(size_t)> PrepareForTopRows(
    const ScanSpec& spec, FileEntries& files,
    const std::function<std::vector<ValueRange>(FieldId)>& ranges_of);

}  // namespace lochan::engine
