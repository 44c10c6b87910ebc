#pragma once

#include <memory>
#include <string>

#include "engine/duckdb.h"

namespace lochan::engine {

// The one schema of a MetadataCatalog. The entries that it gives live as long as it does.
std::unique_ptr<SchemaCatalogEntry> MakeMetadataSchema(Catalog& catalog, const std::string& name);

// Refuses any change to a MetadataCatalog.
[[noreturn]] void RefuseMetadataChange();

}  // namespace lochan::engine
