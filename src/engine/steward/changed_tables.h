#pragma once

#include <string>
#include <vector>

#include "engine/attach/transaction.h"

namespace lochan::engine {

struct ChangedTable {
  ObjectId id;
  std::string schema;
  std::string name;  // The later one.
  const char* kind = "";
  // created, dropped, replaced, altered or written; or unknown, if an expired snapshot may have
  // written to it.
  const char* change = "";
};

// The tables and views that may differ between the two, by name. It reads no rows, so one that was
// written to may have ended as it began.
std::vector<ChangedTable> FindChangedTables(LakeTransaction& transaction, const Snapshot& from,
                                            const Snapshot& to);

}  // namespace lochan::engine
