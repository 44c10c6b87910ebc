#pragma once

#include <span>

#include "core/changes.h"
#include "core/contents.h"
#include "core/definitions.h"
#include "core/pending.h"

// The rules by which a transaction yields to those that committed while it ran. Each function
// throws kConflict, or returns if the two can stand together.
namespace lochan {

// `latest` is what the others made of `pending.base`.
void CheckDefinitions(const PendingCommit& pending, const Definitions& latest);

// Dropping or replacing a table must not throw away rows that we never saw.
void CheckDroppedTables(const PendingCommit& pending, const ChangeSet& theirs);

// The inlined rows that we delete must be the very ones that were there at `read_at`.
void CheckInlinedDeletes(const Table& table, const TableChanges& changes, SnapshotId read_at,
                         const TableContents& latest);

// `entry` is the file as the others left it, or null if it is gone; `theirs` is normalized.
void CheckFileDeletes(const Table& table, const RowSet& positions, const FileEntry* entry,
                      std::span<const Deletion> theirs);

// The files that we merge or rewrite must be there, with the rows that they had at `read_at`.
void CheckCompacted(const Table& table, const TableChanges& changes, SnapshotId read_at,
                    const TableContents& latest);

// No row that came after `checked` may be one that `search` looked for. The caller has tried the
// statistics of FilesWithRowsAfter().
void CheckSearch(const Table& table, const Predicate& search, SnapshotId checked,
                 const TableContents& latest, bool some_file_may_match);
FileEntries FilesWithRowsAfter(const TableContents& contents, SnapshotId snapshot);

[[noreturn]] void ThrowConflict(std::string_view what);

}  // namespace lochan
