#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/attach/transaction.h"

// Removing files. This cannot be rolled back, so it happens at once, in whatever transaction. Each
// function gives the paths, and never takes one that the catalog still uses.
namespace lochan::engine {

struct CleanupScope {
  std::optional<Instant> older_than;  // None takes files of any age.
  bool dry_run = false;
};

// The files that expiry, merges and later deletes have scheduled for deletion.
std::vector<std::string> RemoveOldFiles(LakeTransaction& transaction, const CleanupScope& scope);

// The Parquet and Puffin files under the data path that the catalog does not name. Those of this
// attachment's open transactions are spared; only their age protects those of other processes.
std::vector<std::string> RemoveOrphanedFiles(LakeTransaction& transaction,
                                             const CleanupScope& scope);

}  // namespace lochan::engine
