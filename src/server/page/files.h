#pragma once

#include <optional>
#include <string_view>

namespace lochan::server {

// One that web/build.ts has put into the program.
std::optional<std::string_view> FindPageFile(std::string_view name);

}  // namespace lochan::server
