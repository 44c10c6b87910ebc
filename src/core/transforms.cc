#include "core/transforms.h"

#include <algorithm>
#include <array>
#include <bit>

namespace lochan {
namespace {

constexpr auto kTransformNames = std::to_array<std::string_view>(
    {"identity", "year", "month", "day", "hour", "bucket", "unknown"});

uint32_t LittleEndian(std::string_view bytes) {
  uint32_t word = 0;
  for (size_t i = 0; i < bytes.size(); ++i)
    word |= uint32_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  return word;
}

// MurmurHash3_x86_32 with a seed of zero.
uint32_t Murmur3(std::string_view bytes) {
  const auto scramble = [](uint32_t word) {
    return std::rotl(word * 0xCC9E2D51U, 15) * 0x1B873593U;
  };
  const auto length = static_cast<uint32_t>(bytes.size());
  uint32_t hash = 0;
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    hash = (std::rotl(hash ^ scramble(LittleEndian(bytes.substr(0, 4))), 13) * 5) + 0xE6546B64U;
  }
  hash ^= scramble(LittleEndian(bytes)) ^ length;
  hash = (hash ^ (hash >> 16U)) * 0x85EBCA6BU;
  hash = (hash ^ (hash >> 13U)) * 0xC2B2AE35U;
  return hash ^ (hash >> 16U);
}

// Year, month, day and hour.
std::optional<std::array<int64_t, 4>> DateParts(Int128 nanos) {
  constexpr int64_t kNanosPerHour = 3'600'000'000'000;
  constexpr int64_t kFarthestHours = int64_t{24} * 365 * 20'000;
  const Int128 hours = (nanos / kNanosPerHour) - (nanos % kNanosPerHour < 0 ? 1 : 0);
  if (hours > kFarthestHours || hours < -kFarthestHours) return std::nullopt;
  const std::chrono::sys_time<std::chrono::hours> time(
      std::chrono::hours(static_cast<int64_t>(hours)));
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  return {{int{date.year()}, unsigned{date.month()}, unsigned{date.day()}, (time - day).count()}};
}

}  // namespace

std::string_view ToString(Transform transform) {
  return kTransformNames.at(static_cast<size_t>(transform));
}

Transform TransformNamed(std::string_view name) {
  const auto* found = std::ranges::find(kTransformNames, name);
  return found == kTransformNames.end() ? Transform::kUnknown
                                        : static_cast<Transform>(found - kTransformNames.begin());
}

int32_t BucketOf(std::string_view bytes, int32_t buckets) {
  return static_cast<int32_t>(Murmur3(bytes) & 0x7FFFFFFFU) % buckets;
}

int32_t BucketOf(int64_t number, int32_t buckets) {
  std::array<char, 8> bytes{};
  for (size_t i = 0; i < bytes.size(); ++i)
    bytes.at(i) = static_cast<char>(static_cast<uint64_t>(number) >> (8 * i));
  return BucketOf({bytes.data(), bytes.size()}, buckets);
}

std::optional<PartRange> DatePartRange(Transform part, Int128 first, Int128 last) {
  const auto low = DateParts(first);
  const auto high = DateParts(last);
  const auto index = static_cast<size_t>(part) - static_cast<size_t>(Transform::kYear);
  if (!low || !high || !std::equal(low->begin(), low->begin() + index, high->begin()))
    return std::nullopt;
  return PartRange{low->at(index), high->at(index)};
}

}  // namespace lochan
