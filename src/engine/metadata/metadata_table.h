#pragma once

#include <memory>

#include "engine/metadata/catalog_tables.h"

namespace lochan::engine {

// A table of a MetadataCatalog. Each scan reads it as it is when the scan starts, and has the
// catalog apply the query's comparisons of ids with constants.
std::unique_ptr<CatalogEntry> MakeMetadataTable(SchemaCatalogEntry& schema,
                                                CatalogTableShape shape);

}  // namespace lochan::engine
