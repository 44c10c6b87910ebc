#pragma once

#include <cstdint>
#include <cstdlib>
#include <format>
#include <stdexcept>
#include <string_view>

namespace lochan::stream {

class BrokenPromise : public std::logic_error {
  using std::logic_error::logic_error;
};

inline void Require(bool holds, std::string_view what, int64_t id = 0) {
  if (!holds) throw BrokenPromise(std::format("{} ({})", what, id));
}

inline uint64_t Seeds(uint64_t quick, uint64_t many) {
  return std::getenv("LOCHAN_TEST_LONG") != nullptr ? many : quick;
}

}  // namespace lochan::stream
