#include "core/environment.h"

#include <format>

namespace lochan {

std::string NewUuid(Environment& environment) {
  const auto micros = static_cast<uint64_t>(environment.Now().time_since_epoch().count());
  const uint64_t millis = micros / 1000;
  const uint64_t fraction = micros % 1000 * 4096 / 1000;  // RFC 9562, section 6.2, method 3.
  const uint64_t random = environment.RandomBits();
  return std::format("{:08x}-{:04x}-7{:03x}-{:04x}-{:012x}", (millis >> 16U) & 0xFFFF'FFFFU,
                     millis & 0xFFFFU, fraction, 0x8000U | (random >> 50U),
                     random & 0xFFFF'FFFF'FFFFU);
}

}  // namespace lochan
