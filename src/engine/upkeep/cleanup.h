#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/attach/transaction.h"

// Removing files. This cannot be rolled back, so it happens at once, in whatever transaction. Each
// function gives the paths, and never takes one that the catalog still uses. A copy of a catalog is
// refused.
namespace lochan::engine {

// Long enough for any transaction that is still reading or writing the files.
inline constexpr std::chrono::days kDefaultGrace{2};

struct CleanupScope {
  std::optional<Instant> older_than;  // None takes files of any age.
  bool dry_run = false;
  std::function<bool(const std::string& path)> includes;  // If empty, all.
};

// Gives a test of whether a file belongs to a table that was imported in place. Call it after
// reading the files' rows, since a folder is recorded before any of those.
std::function<bool(const std::string&)> BorrowedFiles(LakeTransaction& transaction);

// The files that expiry, merges and later deletes have scheduled for deletion.
std::vector<std::string> RemoveOldFiles(LakeTransaction& transaction, const CleanupScope& scope);

// The Parquet and Puffin files under the data path that the catalog does not name. Those of this
// attachment's open transactions are spared, and so are other lakes. Only their age protects those
// of other processes, but a commit of Lochan's that would name one is then refused.
std::vector<std::string> RemoveOrphanedFiles(LakeTransaction& transaction,
                                             const CleanupScope& scope);

}  // namespace lochan::engine
