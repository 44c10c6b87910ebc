#pragma once

#include <functional>

#include "engine/outside/outside_table.h"

namespace lochan::engine {

using LoadOutsideTable = std::function<std::shared_ptr<const OutsideTable>()>;

// For the `bind` of such a function. A transaction sees one version for each `location` and set
// of named arguments.
unique_ptr<FunctionData> BindOutsideScan(ClientContext& context, TableFunctionBindInput& input,
                                         const std::string& location, const LoadOutsideTable& load,
                                         vector<LogicalType>& types, vector<string>& names);

// A function of a path that reads a table in another format.
TableFunction OutsideScanFunction(const std::string& name, table_function_bind_t bind);

// The folder of the table, if it is such a scan.
std::optional<std::string> OutsideTableReadBy(const LogicalGet& get);

}  // namespace lochan::engine
