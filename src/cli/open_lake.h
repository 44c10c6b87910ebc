#pragma once

#include <string>

#include "lochan/lake.h"

namespace lochan::cli {

// Opens the lake and connects to it. Errors name the program's options, not those of ATTACH.
Connection ConnectToLake(const std::string& location, const OpenOptions& options);

}  // namespace lochan::cli
