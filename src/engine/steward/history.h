#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "catalog/read/names.h"
#include "engine/attach/transaction.h"
#include "engine/steward/visible_history.h"

namespace lochan::engine {

// A lake's snapshots, told with the names that things had.
class History {
 public:
  explicit History(LakeTransaction& transaction);

  // Leaves only the snapshots that concern the table or view which has that name, or last had it,
  // and those that it replaced. A name that none had is kNotFound.
  void LimitTo(const std::optional<std::string>& schema, const std::string& name);

  // Which of those there was at that snapshot. If none, whichever had the name then.
  std::optional<ObjectId> SubjectAt(const Snapshot& snapshot) const;
  // Without its schema's.
  std::string LastNameOf(ObjectId id) const;

  // Newest first, for as long as `visit` gives true.
  void Walk(const std::function<bool(const SnapshotRecord&)>& visit) const;
  std::vector<std::string> Describe(const SnapshotRecord& record) const;

  // The kept snapshot before the last one, up to `last`, that was more than upkeep. If
  // there is none, the oldest.
  Snapshot BeforeLastChange(SnapshotId last) const;

 private:
  bool Concerns(const SnapshotRecord& record, bool counts_upkeep) const;
  std::string NameAt(ObjectId id, SnapshotId snapshot) const;

  LakeTransaction& transaction_;
  VisibleHistory visible_;
  NameHistory names_;
  std::map<std::pair<SnapshotId, std::string>, std::string>
      former_names_;  // By when, and the new one.
  std::pair<std::string, std::string> subjects_name_;
  std::set<ObjectId> subjects_;  // Empty for all.
};

}  // namespace lochan::engine
