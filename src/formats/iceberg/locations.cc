#include "formats/iceberg/locations.h"

#include "core/text.h"

namespace lochan::formats::iceberg {

std::string LocationOfPath(std::string_view path) {
  return (path.starts_with('/') ? "file://" : "") + std::string(path);
}

std::string PathOfLocation(std::string_view location) {
  for (const std::string_view scheme : {"file://localhost/", "file:///", "file:/"}) {
    if (location.starts_with(scheme)) return std::string(location.substr(scheme.size() - 1));
  }
  for (const std::string_view scheme : {"s3a://", "s3n://"}) {
    if (location.starts_with(scheme)) return "s3://" + std::string(location.substr(scheme.size()));
  }
  return std::string(location);
}

bool IsMetadataFile(std::string_view name) {
  return name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz");
}

std::optional<int64_t> VersionOfMetadataFile(std::string_view name) {
  if (!IsMetadataFile(name)) return std::nullopt;
  if (name.starts_with('v')) name.remove_prefix(1);
  return ParseInteger(name.substr(0, name.find_first_of(".-")));
}

}  // namespace lochan::formats::iceberg
