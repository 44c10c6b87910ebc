#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lochan::formats::iceberg {

inline constexpr const char* kMetadataFolder = "metadata/";
inline constexpr const char* kVersionHint = "version-hint.text";

// Between a whole path or URL as DuckDB takes it, and as Iceberg's clients write it. Neither side
// decodes percent signs.
std::string LocationOfPath(std::string_view path);
std::string PathOfLocation(std::string_view location);

// Of `v3.metadata.json` or `00003-….metadata.json`, with or without `.gz`. Empty for other files.
std::optional<int64_t> VersionOfMetadataFile(std::string_view name);
bool IsMetadataFile(std::string_view name);

}  // namespace lochan::formats::iceberg
