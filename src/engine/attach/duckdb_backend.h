#pragma once

#include <memory>
#include <string>

#include "catalog/driver.h"
#include "engine/attach/catalog_file.h"

namespace lochan::engine {

// A catalog in a schema of a DuckDB database. Only one process at a time can write to one.
std::unique_ptr<Backend> MakeDuckDbBackend(std::shared_ptr<CatalogFile> file, std::string schema);

}  // namespace lochan::engine
