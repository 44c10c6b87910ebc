#pragma once

#include <string>
#include <vector>

#include "lochan/column.h"
#include "lochan/sql.h"

namespace lochan::cli {

struct ColumnCopy {
  std::string value;    // SQL for the value, which casts to `source`'s type without loss.
  ResultColumn source;  // With an empty type, the value is not checked.
  ResultColumn target;
};

// An INSERT from `from` that fails where a plain one would round or drop something.
std::string ExactInsertSql(const TableName& table, const std::vector<ColumnCopy>& copies,
                           const std::string& from);

}  // namespace lochan::cli
