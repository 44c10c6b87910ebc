#pragma once

#include "lochan/result.h"

namespace lochan::cli {

// Prints every row, aligned for people to read. No value is cut short.
void PrintTable(Result& result);

}  // namespace lochan::cli
