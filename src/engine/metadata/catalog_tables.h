#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/lake.h"
#include "engine/duckdb.h"

namespace lochan::engine {

// A table of a lake's catalog, with the types that it would have in a DuckDB catalog. One name
// never stands for two shapes.
struct CatalogTableShape {
  std::string name;
  vector<string> columns;
  vector<LogicalType> types;
  bool is_specified = false;  // If not, it holds inlined rows or deletes.
};

// Empty unless the catalog has a table of the format with that name, in any case. It asks the
// catalog only about inlined tables.
std::optional<CatalogTableShape> FindCatalogTable(Lake& lake, const std::string& name,
                                                  const Patience& patience);

// Of all tables in the catalog's schema, the format's and any others.
std::vector<std::string> ListCatalogTables(Lake& lake, const Patience& patience);

}  // namespace lochan::engine
