#pragma once

#include <optional>
#include <string>

#include "cli/output.h"
#include "lochan/lake.h"

namespace lochan::cli {

struct SqlCommand {
  std::optional<std::string> sql;  // From standard input if not given.
  OutputFormat format = OutputFormat::kTable;

  // Stops at the first statement that fails.
  void Run(const std::string& location, OpenOptions options) const;
};

}  // namespace lochan::cli
