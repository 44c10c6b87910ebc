#pragma once

#include <optional>
#include <string>

#include "engine/duckdb.h"

// The `name=value/` folders in a file's path, read as DuckDB's `read_parquet` reads them.
namespace lochan::engine {

struct HiveFolder {
  std::string name;  // Both as the path spells them, with any percent signs.
  std::string text;
};

// Names match whatever their case.
std::optional<HiveFolder> FindHiveFolder(const std::string& path, const std::string& name);

// A time without a zone is UTC. Text that is no value of `type` is kInvalid.
Value HiveValue(const std::string& path, const HiveFolder& folder, const LogicalType& type);

// With its slash, and such that HiveValue() gives the value back. Empty if it would be too long.
std::string HiveFolderOf(const std::string& name, const Value& value);

// All of them, as in `year=2024/month=1/`.
std::string HiveFoldersOf(const std::string& path);

}  // namespace lochan::engine
