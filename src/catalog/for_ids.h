#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "catalog/driver.h"

namespace lochan {

// Statements that apply `sql`, which ends with a column's name, to the rows whose value there is
// one of `ids`. They are all of one text, which stays prepared.
template <typename Ids>
Statements ForIds(std::string_view sql, const Ids& ids) {
  constexpr size_t kIdsEach = 64;
  std::string text = std::string(sql) + " IN (?";
  for (size_t i = 1; i < kIdsEach; ++i) text += ",?";
  text += ")";
  Statements statements;
  for (size_t i = 0; const auto& id : ids) {
    // The places that no later id takes repeat this one.
    if (i % kIdsEach == 0) statements.push_back({text, Cells(kIdsEach, id)});
    statements.back().parameters[i++ % kIdsEach] = id;
  }
  return statements;
}

}  // namespace lochan
