#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/calendar.h"

// The functions of a column by which rows can be partitioned.
namespace lochan {

enum class Transform : uint8_t { kIdentity, kYear, kMonth, kDay, kHour, kBucket, kUnknown };

std::string_view ToString(Transform transform);
// kUnknown for any other name.
Transform TransformNamed(std::string_view name);

inline bool IsDatePart(Transform transform) {
  return transform >= Transform::kYear && transform <= Transform::kHour;
}

// Iceberg's bucket function, on Murmur3. Numbers are hashed as eight little-endian bytes.
int32_t BucketOf(std::string_view bytes, int32_t buckets);
int32_t BucketOf(int64_t number, int32_t buckets);

struct PartRange {
  int64_t min = 0;
  int64_t max = 0;
};

// Bounds on a date part of every instant in [first, last], given in nanoseconds since 1970. Empty
// if the part wraps around between them, or they lie too far out.
std::optional<PartRange> DatePartRange(Transform part, Int128 first, Int128 last);

}  // namespace lochan
