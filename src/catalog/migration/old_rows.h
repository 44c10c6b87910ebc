#pragma once

#include <string>
#include <string_view>

#include "catalog/layout.h"
#include "catalog/session.h"

namespace lochan {

// The one column that the format has lost. `partial_max` took its place.
inline constexpr const char* kPartialFileInfo = "partial_file_info";

struct OldCatalog {
  std::string version;
  CatalogShape shape;
};

// Reads the old catalog through `session`, and gives the statements that make its rows mean in the
// present format what they meant in theirs. Those run once the rows are in tables of the present
// shape, whose names start with `prefix`.
Statements ConvertOldRows(Session& session, const OldCatalog& old, std::string_view prefix);

}  // namespace lochan
