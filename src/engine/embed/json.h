// Writes values as JSON. DuckDB's to_json will not do: it passes decimals and 128-bit integers
// through a double, and writes NaN bare, which is not JSON.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "duckdb/common/types/value.hpp"

namespace lochan::embed {

void AppendJson(duckdb::ClientContext& context, const duckdb::Value& value, std::string& out);

// For a value that is not nested, and has already been cast to `text`.
void AppendScalarJson(const duckdb::LogicalType& type, std::optional<std::string_view> text,
                      std::string& out);

}  // namespace lochan::embed
