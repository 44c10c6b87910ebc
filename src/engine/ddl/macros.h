#pragma once

#include <memory>
#include <vector>

#include "core/definitions.h"
#include "engine/duckdb.h"

namespace lochan::engine {

inline CatalogType CatalogTypeOf(const Macro& macro) {
  return macro.gives_table ? CatalogType::TABLE_MACRO_ENTRY : CatalogType::MACRO_ENTRY;
}

// The format holds only primitive types and constant defaults; others are kUnsupported.
std::vector<MacroOverload> StoreOverloads(const CreateMacroInfo& info, const std::string& alias,
                                          const Definitions& definitions);

std::unique_ptr<CatalogEntry> MakeMacroEntry(SchemaCatalogEntry& schema, const Macro& macro);

}  // namespace lochan::engine
