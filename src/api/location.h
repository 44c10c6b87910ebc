#pragma once

#include <string>
#include <string_view>

namespace lochan::api {

// What a user wrote to name a lake.
struct Location {
  bool is_folder = false;
  std::string text;  // The folder's path, or the catalog string.
};

// Throws kInvalid rather than take a mistyped catalog string for a folder, whose name would be
// printed, and made on disk, password and all.
Location ParseLocation(std::string_view location);

}  // namespace lochan::api
