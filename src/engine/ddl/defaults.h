#pragma once

#include <optional>

#include "core/definitions.h"
#include "engine/duckdb.h"

// A column's DEFAULT, to and from the catalog's text.
namespace lochan::engine {

// A literal is stored as its text, if that means the same in a column of `type`. Empty for NULL.
std::optional<DefaultValue> StoreDefault(const ParsedExpression& expression,
                                         const LogicalType& type);

// SQL that DuckDB cannot parse gives an expression that says so when a row needs it.
unique_ptr<ParsedExpression> LoadDefault(const DefaultValue& stored);

// What a column that is being added holds in the rows that are already there. A default that may
// differ from row to row, or from time to time, is kUnsupported.
std::optional<std::string> EvaluateInitialDefault(ClientContext& context,
                                                  const ParsedExpression& expression,
                                                  const LogicalType& type);
std::optional<std::string> InitialDefaultText(const Value& value);

}  // namespace lochan::engine
