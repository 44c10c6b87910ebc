#pragma once

#include <string>
#include <vector>

#include "cli/import/options.h"
#include "lochan/lake.h"

namespace lochan::cli {

struct ImportCommand {
  std::string table;
  std::vector<std::string> files;
  TextOptions options;

  // Loads all the files or none.
  void Run(const std::string& location, OpenOptions open) const;
};

}  // namespace lochan::cli
