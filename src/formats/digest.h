#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lochan::formats {

// Names a thing by all that decides its contents. It is no defence against an adversary.
class Digest {
 public:
  Digest& Add(std::string_view text);
  Digest& Add(int64_t number);

  int64_t Short() const;
  std::string Bytes() const;  // Sixteen.
  std::string Hex() const;

 private:
  std::string input_;
};

}  // namespace lochan::formats
