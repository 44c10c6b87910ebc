#include "cli/json_string.h"

#include <nlohmann/json.hpp>

namespace lochan::cli {

std::string JsonString(std::string_view text) { return nlohmann::json(text).dump(); }

}  // namespace lochan::cli
