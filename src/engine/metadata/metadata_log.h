#pragma once

#include <string>

#include "catalog/session.h"
#include "engine/duckdb.h"

// The log type `DuckLakeMetadata`.
namespace lochan::engine {

void RegisterMetadataLogType(DatabaseInstance& database);

// While the type is enabled, this makes an entry of each batch. It has the statements' text, and
// never their parameters, which hold keys and users' rows.
BatchLog MetadataLog(DatabaseInstance& database, std::string lake);

}  // namespace lochan::engine
