#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "core/calendar.h"

namespace lochan {

// Time and chance, which reach the rules only through here. Safe to call from any thread.
class Environment {
 public:
  virtual ~Environment() = default;

  virtual Instant Now() = 0;
  virtual void Sleep(std::chrono::microseconds duration) = 0;
  virtual uint64_t RandomBits() = 0;
};

// A version 7 UUID. Those that one process makes sort in the order in which it made them, as far
// as its clock can tell.
std::string NewUuid(Environment& environment);

}  // namespace lochan
