#pragma once

#include <string>
#include <string_view>

namespace lochan::cli {

// `text` as a JSON string, with its quotes.
std::string JsonString(std::string_view text);

}  // namespace lochan::cli
