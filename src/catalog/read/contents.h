#pragma once

#include <memory>
#include <string>
#include <vector>

#include "catalog/read/outline.h"
#include "catalog/session.h"
#include "core/contents.h"
#include "core/snapshot.h"

// Where a table's rows are. Files and inlined rows are always read in one catalog transaction,
// since a flush moves rows from the one to the other at every past snapshot.
namespace lochan {

struct OutlineRequest {
  ObjectId table;
  Snapshot snapshot;
  std::shared_ptr<FileSummaries> summaries;
  FileGroup unlisted;  // The files to leave out, which those summaries cover.
};

// Takes two round trips. With `earlier`, it reads only what is new if the table has merely grown
// since, and takes one if it has not changed. A snapshot that has been expired is kNotFound.
TableOutline LoadOutline(ConnectionPool& pool, const OutlineRequest& request,
                         const TableOutline* earlier, const Patience& patience);

// All that a flush moves out of the catalog, with its history up to one snapshot.
struct InlinedHistory {
  std::vector<std::string> tables;  // Oldest first, without those begun after the snapshot.
  std::vector<std::shared_ptr<const InlinedRows>> rows;
  std::vector<FileHistory> files;  // Those that have inlined deletions.
};

InlinedHistory LoadInlinedHistory(ConnectionPool& pool, ObjectId table, SnapshotId snapshot,
                                  const Patience& patience);

}  // namespace lochan
