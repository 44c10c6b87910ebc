#pragma once

#include <memory>
#include <string>

#include "catalog/driver.h"
#include "engine/attach/catalog_file.h"

namespace lochan::engine {

// A catalog in a schema of a DuckDB file, which only one process at a time can write to, or of any
// other database that DuckDB can attach and that takes DuckDB's SQL and types.
std::unique_ptr<Backend> MakeDuckDbBackend(std::shared_ptr<CatalogFile> file, std::string schema);

}  // namespace lochan::engine
