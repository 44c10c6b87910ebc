#pragma once

#include <format>
#include <string>
#include <string_view>

#include "catalog/driver.h"

namespace lochan {

// Selects the rows of a versioned table that `snapshot` sees, and that meet `condition`.
inline Statement SelectVisible(std::string_view columns, std::string_view table,
                               SnapshotId snapshot, std::string_view condition = "",
                               const Cells& parameters = {}) {
  Statement statement{std::format("SELECT {} FROM {} WHERE begin_snapshot <= ? AND (end_snapshot "
                                  "IS NULL OR end_snapshot > ?) {}",
                                  columns, table, condition),
                      {snapshot, snapshot}};
  statement.parameters.insert(statement.parameters.end(), parameters.begin(), parameters.end());
  return statement;
}

}  // namespace lochan
