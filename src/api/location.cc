#include "api/location.h"

#include <algorithm>
#include <array>
#include <format>

#include "lochan/error.h"

namespace lochan::api {
namespace {

constexpr auto kCatalogSchemes =
    std::to_array<std::string_view>({"duckdb", "mysql", "postgres", "postgresql", "sqlite"});

// The word before the first colon, if there is such a word.
std::string_view Scheme(std::string_view location) {
  const size_t end = location.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+");
  return end != std::string_view::npos && location[end] == ':' ? location.substr(0, end) : "";
}

bool HasConnectionParts(std::string_view location) {
  return std::ranges::any_of(std::array{"password=", "dbname=", "://"}, [&](const char* part) {
    return location.find(part) != std::string_view::npos;
  });
}

}  // namespace

Location ParseLocation(std::string_view location) {
  // As it is written in an ATTACH.
  if (const auto scheme = Scheme(location); scheme == "ducklake" || scheme == "lochan") {
    location.remove_prefix(scheme.size() + 1);
  }
  const auto scheme = Scheme(location);
  const bool is_catalog = std::ranges::count(kCatalogSchemes, scheme) > 0;
  if (location.empty() || location.find('\0') != std::string_view::npos) {
    throw Error(ErrorKind::kInvalid, "The lake's name is empty or has a NUL byte; name a folder");
  }
  if (!is_catalog && !scheme.empty()) {
    throw Error(
        ErrorKind::kInvalid,
        std::format("\"{}:\" is not a kind of catalog; use postgres:, mysql:, sqlite: or duckdb:, "
                    "or put ./ before a folder's name",
                    scheme));
  }
  if (!is_catalog && HasConnectionParts(location)) {
    throw Error(ErrorKind::kInvalid,
                "The lake's name looks like a connection string; start it with postgres: or "
                "postgresql://");
  }
  return {.is_folder = !is_catalog, .text = std::string(location)};
}

}  // namespace lochan::api
