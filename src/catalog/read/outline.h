#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "catalog/summaries/summaries.h"
#include "core/contents.h"
#include "core/snapshot.h"

namespace lochan {

// What the catalog can say of some files without listing them.
struct FileCensus {
  FileTotals totals;
  // Those whose live rows their count may not tell, in order.
  std::vector<FileId> irregular;
};

// The older files of a large table, which stay in the catalog until they are asked for. Outlines
// share it for as long as the table only grows.
struct UnlistedFiles {
  std::shared_ptr<FileSummaries> summaries;
  FileGroup span;  // Its counts include files that are gone.
  std::map<FileId, std::vector<Deletion>> inlined_deletions;

  std::mutex mutex;  // Guards the rest, which is filled in on demand.
  std::shared_ptr<const FileEntries> all;
  std::optional<FileCensus> census;
};

// A table at one snapshot, in memory that does not grow with its files.
struct TableOutline {
  ObjectId table;
  Snapshot snapshot;
  SnapshotId checked_through;  // It reflects all upkeep up to here.
  // The inlined rows, and the files that are not unlisted.
  std::shared_ptr<const TableContents> listed;
  std::shared_ptr<UnlistedFiles> unlisted;  // Null if there are none.

  FileId listed_from() const { return unlisted ? unlisted->span.end : FileId(); }
};

// Which of the unlisted files are wanted.
struct FileChoice {
  FileId from;
  std::optional<std::vector<FileId>> ids;  // In order. Empty for all.
};

}  // namespace lochan
