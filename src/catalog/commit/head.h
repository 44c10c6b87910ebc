#pragma once

#include <map>
#include <optional>
#include <span>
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

// What this process's last append left as the head. While no other writer is about, the next one
// builds on that, and takes one round trip. Only the holder of a write session may use it.
class HeadMemory {
 public:
  using Appends = std::span<const PendingCommit* const>;

  // If it gives a head, `session` will lose its race unless that is right.
  std::optional<Head> Guess(Session& session, Appends appends);
  // Like ReadHead(). An append does not care what others changed, so that is left empty.
  Head Read(Session& session, Appends appends);
  // The head once the commit has landed. After a guess or a read, nothing is remembered until then.
  void Keep(Head head) { head_ = std::move(head); }

 private:
  // A wrong guess costs two round trips and a line in the server's log.
  static constexpr int kTurnsBeforeGuessing = 8;

  std::optional<Head> head_;
  int turns_in_a_row_ = 0;  // Commits of ours that no other came between.
};

}  // namespace lochan
