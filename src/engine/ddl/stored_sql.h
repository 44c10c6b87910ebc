#pragma once

#include <string>

#include "core/definitions.h"
#include "engine/duckdb.h"

// SQL that a lake keeps: views, macros, defaults and sort keys. It names its own lake by a
// placeholder, so that it works under any alias.
namespace lochan::engine {

inline constexpr const char* kDialect = "duckdb";
// An alias that no SQL names.
inline constexpr const char* kNoAlias = "\x01";

// SQL that DuckDB cannot print so that it parses again is kUnsupported.
std::string StoreSql(const QueryNode& query, const std::string& alias,
                     const Definitions& definitions);
std::string StoreSql(const ParsedExpression& expression, const std::string& alias,
                     const Definitions& definitions);

// For SQL that DuckDB cannot parse, these give SQL that says so when it runs. Its owner, which
// completes "DuckDB cannot parse", can then still be listed and dropped.
unique_ptr<SelectStatement> LoadQuery(std::string_view sql, const std::string& alias,
                                      std::string_view owner);
unique_ptr<ParsedExpression> LoadExpression(std::string_view sql, const std::string& alias,
                                            std::string_view owner);

}  // namespace lochan::engine
