#pragma once

#include <string_view>

#include "catalog/commit/delete_plan.h"
#include "catalog/commit/draft.h"
#include "catalog/commit/head.h"
#include "core/pending.h"

namespace lochan {

// One table's part in a commit.
struct TableCommit {
  const Table& table;  // As the transaction leaves it.
  const TableChanges& changes;
  const DeletePlan& deletes;
  TableHead& head;
  bool starts_version = false;
  bool inlining_is_on = false;
  const Table* before = nullptr;  // Unless it is new.
};

struct CommitPlace {
  const Backend& backend;
  std::string_view data_path;
  SnapshotId read_at;  // The transaction's snapshot.
};

// Writes the table's new files, inlined rows and deletions, and brings its head up to date. The
// statistics in that are left for the caller to write.
void WriteRows(const TableCommit& commit, const CommitPlace& place, Draft& draft);

// Whether the transaction wrote the file and then deleted all of it, so that it is never recorded.
bool IsStillborn(const NewFile& file, const DeletePlan& deletes);

}  // namespace lochan
