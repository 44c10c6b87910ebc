#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "cli/output.h"
#include "lochan/lake.h"

// Options that several commands have.
namespace lochan::cli {

inline constexpr const char* kLakeHelp =
    "A folder, or a catalog: postgres:dbname=..., mysql:database=..., a URL of either, sqlite:FILE "
    "or duckdb:FILE";
inline constexpr const char* kDataPathHelp = "Where a catalog's Parquet files are kept";
inline constexpr const char* kOverrideHelp =
    "Use --data-path even though the catalog records another";
inline constexpr const char* kMetadataSchemaHelp = "The catalog's schema that holds the lake";
inline constexpr const char* kTimeoutHelp = "How long to wait for the catalog to answer";

void AddLake(CLI::App& command, std::string& location, OpenOptions& options);
void AddFormat(CLI::App& command, OutputFormat& format);

}  // namespace lochan::cli
