#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/read/mappings.h"
#include "catalog/session.h"
#include "core/changes.h"
#include "core/pending.h"

namespace lochan {

struct TableHead {
  std::optional<TableStats> stats;  // Empty until the table has had rows.
  // The schema version from which the table has had its present shape.
  std::optional<SchemaVersion> version;
  // The newest of its tables for inlined rows.
  std::optional<std::string> inlined_table;
  std::optional<SchemaVersion> inlined_version;
  bool has_inlined_delete_table = false;
  NameMappings mappings;  // Read only for a table that gains files from outside the lake.
};

// What a commit builds on.
struct Head {
  Snapshot latest;
  std::optional<ChangeSet> changes;  // Since the snapshot asked about; empty if some are expired.
  std::map<ObjectId, TableHead> tables;
};

// Takes the lake's lock and reads the head, in one round trip. Another kind of writer may still
// move it, and then the next snapshot's id will be taken.
Head ReadHead(Session& session, SnapshotId checked, const PendingCommit& pending,
              const DefinitionEdits& edits);

}  // namespace lochan
