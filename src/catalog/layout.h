#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/driver.h"

// The shape of a catalog: the tables of DuckLake 1.0, and those that hold inlined rows.
namespace lochan {

inline constexpr const char* kFormatVersion = "1.0";

// The specification's tables, empty, and our indexes on them.
Statements CreateCatalogTables(const Backend& backend);

// Whether rows with these columns can be inlined in this catalog at all.
bool CanInline(const Backend& backend, const Columns& columns);

std::string InlinedDataTableName(ObjectId table, SchemaVersion version);
std::string InlinedDeleteTableName(ObjectId table);
Statement CreateInlinedDataTable(const Backend& backend, std::string_view name,
                                 const Columns& columns);
Statement CreateInlinedDeleteTable(ObjectId table);

// A table of the lake's schema, as a statement names it.
std::string CatalogTable(std::string_view name);

}  // namespace lochan
