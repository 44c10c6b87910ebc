#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lochan::search {

// Ties each section of an object to the object's name and to its place there: by a checksum, or
// with a key by AES-GCM.
struct Seal {
  std::string name;
  std::string key;  // Empty for none. No two objects may have one key.

  static std::string NewKey();

  std::string Close(std::string contents, int64_t offset) const;
  // Throws kCorrupt.
  std::string Open(std::string_view section, int64_t offset) const;
};

}  // namespace lochan::search
