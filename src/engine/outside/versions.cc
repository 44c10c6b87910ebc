#include "engine/outside/versions.h"

#include "engine/attach/request.h"
#include "engine/errors.h"

namespace lochan::engine {

named_parameter_type_map_t VersionParameters(const LogicalType& version_type) {
  return {{"version", version_type},
          {"timestamp", LogicalType::ANY},  // DuckDB would read a text in UTC.
          {"snapshot_time", LogicalType::ANY}};
}

VersionChoice ChosenVersion(ClientContext& context, const named_parameter_map_t& arguments) {
  const auto given = [&](const char* name) {
    const auto found = arguments.find(name);
    return found == arguments.end() ? Value() : found->second;
  };
  const Value time = given(given("timestamp").IsNull() ? "snapshot_time" : "timestamp");
  if (time.IsNull()) return {given("version")};
  if (!given("version").IsNull() ||
      (arguments.contains("timestamp") && arguments.contains("snapshot_time")))
    Fail(ErrorKind::kInvalid, "Give either a version or a time, not both");
  return {Value(), InstantFrom(context, time)};
}

}  // namespace lochan::engine
