#pragma once

#include <string>
#include <vector>

#include "engine/attach/transaction.h"

// These leave in a transaction that has done nothing else the changes that make the present equal
// to an earlier snapshot.
namespace lochan::engine {

struct RestoredTable {
  std::string schema;
  std::string name;
  const char* action = "";
  int64_t files_linked = 0;
};

// Of the table that had the name then, or else of the one that has it now. With `follows_renames`,
// of the one whose history goes by that name.
RestoredTable RestoreTable(LakeTransaction& transaction, const std::string& schema,
                           const std::string& name, const Snapshot& snapshot, bool follows_renames);

// Schemas, tables, views and macros.
std::vector<RestoredTable> RestoreLake(LakeTransaction& transaction, const Snapshot& snapshot);

}  // namespace lochan::engine
