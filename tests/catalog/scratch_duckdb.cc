// Apart from the other catalogs, since DuckDB's headers are slow to compile.
#include "engine/attach/duckdb_backend.h"
#include "scratch_catalog.h"

namespace lochan {

BackendMaker StartDuckDbCatalog(const std::filesystem::path& file) {
  const auto database = std::make_shared<duckdb::DuckDB>(nullptr);
  const auto catalog = std::make_shared<engine::CatalogFile>(
      *database->instance,
      engine::CatalogFile::Request{.path = file, .name = "metadata", .lake = "lake"});
  // The database must outlive every backend.
  return [database, catalog] { return engine::MakeDuckDbBackend(catalog, "my lake"); };
}

}  // namespace lochan
