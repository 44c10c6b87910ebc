#include "formats/digest.h"

#include <xxhash.h>

#include "core/text.h"

namespace lochan::formats {

Digest& Digest::Add(std::string_view text) {
  Add(std::ssize(text));
  input_ += text;
  return *this;
}

Digest& Digest::Add(int64_t number) {
  input_.append(reinterpret_cast<const char*>(&number), sizeof(number));
  return *this;
}

int64_t Digest::Short() const {
  return static_cast<int64_t>(XXH3_64bits(input_.data(), input_.size()));
}

std::string Digest::Bytes() const {
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits(input_.data(), input_.size()));
  return {reinterpret_cast<const char*>(&hash), sizeof(hash)};
}

std::string Digest::Hex() const { return FoldCase(ToHex(Bytes())); }

}  // namespace lochan::formats
