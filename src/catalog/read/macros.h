#pragma once

#include <span>
#include <vector>

#include "catalog/driver.h"

namespace lochan {

Statements SelectMacros(SnapshotId snapshot);
// Takes the results of those statements.
std::vector<Macro> ReadMacros(std::span<const Rows> results);

}  // namespace lochan
