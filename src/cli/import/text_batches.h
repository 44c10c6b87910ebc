#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lochan/arrow.h"

namespace lochan::cli {

// Sets the values of the next row, all of which are NULL on entry. False at the end.
using RowProducer = std::function<bool(std::vector<std::optional<std::string>>& row)>;

// An Arrow stream of text columns. An exception from `produce` becomes the stream's error.
ArrowArrayStream StreamOfText(std::vector<std::string> names, RowProducer produce);

}  // namespace lochan::cli
