#pragma once

#include <algorithm>
#include <optional>

#include "core/calendar.h"
#include "engine/duckdb.h"

// How a call chooses one version of a table in another format.
namespace lochan::engine {

// `version`, and `timestamp` or `snapshot_time`.
named_parameter_type_map_t VersionParameters(const LogicalType& version_type);

struct VersionChoice {
  Value version;  // NULL if it is not given.
  std::optional<Instant> time;
};
// Both at once are kInvalid.
VersionChoice ChosenVersion(ClientContext& context, const named_parameter_map_t& arguments);

// A table's own files may give any number.
inline Instant InstantOfMillis(int64_t millis) {
  return Instant(std::chrono::milliseconds(std::clamp<int64_t>(millis, 0, INT64_MAX / 2000)));
}

}  // namespace lochan::engine
