#include "cli/open_lake.h"

#include <array>
#include <string_view>
#include <utility>

#include "lochan/error.h"

namespace lochan::cli {
namespace {

std::string WithProgramOptions(std::string message) {
  // A name comes before any that is part of it.
  constexpr auto kOptions = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"OVERRIDE_DATA_PATH", "--override-data-path"},
      {"DATA_PATH", "--data-path"},
      {"METADATA_SCHEMA", "--metadata-schema"},
      {"lochan_catalog_timeout_ms", "--catalog-timeout-ms"},
  });
  for (const auto& [in_sql, in_program] : kOptions) {
    for (size_t at = 0; (at = message.find(in_sql, at)) != std::string::npos;) {
      message.replace(at, in_sql.size(), in_program);
    }
  }
  return message;
}

}  // namespace

Connection ConnectToLake(const std::string& location, const OpenOptions& options) {
  try {
    return Lake::Open(location, options).Connect();
  } catch (const Error& error) {
    throw Error(error.kind(), WithProgramOptions(error.what()));
  }
}

}  // namespace lochan::cli
