#pragma once

#include <map>
#include <memory>

#include "core/pending.h"

namespace lochan::engine {

class OutsideAccess;

// A table as one statement sees it.
struct TableState {
  std::shared_ptr<const Table> table;
  SnapshotId snapshot;
  TableContents contents;
  std::map<FileId, RowSet> deleted_positions;  // By the reader's own transaction.
  FileTotals omitted;  // Files that `contents` leaves out, if the reader asked for their count.
  std::shared_ptr<const OutsideAccess> outside;  // Null for a table of a lake.

  // It may count a deleted row that is not yet, or twice.
  int64_t EstimateRows() const;
};

// Whether the catalog's counts alone tell how many of the file's rows are live.
bool IsCountable(const FileEntry& file, SnapshotId snapshot);

}  // namespace lochan::engine
