// Helpers for SQL text. None of them needs a lake.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "lochan/export.h"

namespace lochan::inline v1 {

// A value for a `?` or `$1`: NULL, BOOLEAN, BIGINT, DOUBLE, VARCHAR or BLOB. Pass a value of any
// other type as text, which is cast to the type that the statement needs.
using Parameter =
    std::variant<std::nullptr_t, bool, int64_t, double, std::string, std::vector<std::byte>>;

// A table of the lake. Names are taken as they are: no quotes, and a dot is part of the name.
struct TableName {
  std::string schema = "main";
  std::string table;
};

struct ScriptStatement {
  std::string sql;
  // True if it makes a schema, table or view that outlasts the connection.
  bool creates = false;
};

// Splits at the semicolons that end statements. Throws kInvalid if any statement is malformed.
LOCHAN_API std::vector<ScriptStatement> SplitScript(std::string_view script);

// Spells any name so that it can be put into SQL.
LOCHAN_API std::string QuoteName(std::string_view name);
LOCHAN_API std::string QuoteName(const TableName& name);

// Spells any text as a string literal, for the places where SQL takes no parameter.
LOCHAN_API std::string QuoteText(std::string_view text);

}  // namespace lochan::inline v1
