#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "catalog/driver.h"

// Bridges standard SQL and MySQL's, as far as the session's sql_mode does not.
namespace lochan {

// The statement's text for MySQL. `collation` is given to the tables that it creates.
std::string ToMySql(std::string_view sql, std::string_view quoted_schema,
                    std::string_view collation);

// The statement's parameters, with times as MySQL takes them. Empty if they need no change.
std::optional<Cells> ToMySqlParameters(const Statement& statement);

// A statement that MySQL would not roll back.
struct Definition {
  enum class Kind : uint8_t { kCreateTable, kCreateIndex, kDropTable };

  Kind kind;
  std::string table;
  bool is_optional = false;  // It has IF EXISTS or IF NOT EXISTS.
};

std::optional<Definition> AsDefinition(std::string_view sql);

}  // namespace lochan
