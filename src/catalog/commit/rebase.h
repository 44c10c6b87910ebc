#pragma once

#include <map>

#include "catalog/commit/head.h"
#include "catalog/commit/request.h"
#include "catalog/lake.h"

namespace lochan {

// Carries a pending commit forward over the commits of others: it checks for conflicts, and keeps
// the delete files in step. Unless told to keep them, it discards those that it wrote.
class Rebase {
 public:
  Rebase(Lake& lake, const PendingCommit& pending, DeleteFileStore& store,
         const CommitPolicy& policy)
      : lake_(lake),
        pending_(pending),
        store_(store),
        policy_(policy),
        checked_(pending.snapshot) {}
  ~Rebase();
  Rebase(const Rebase&) = delete;
  Rebase& operator=(const Rebase&) = delete;

  // Plans the deletes as if no other commit will come between.
  void Start();
  // Whether AdvanceTo() would read or write anything, and so had better not hold the lock.
  bool IsCostly(const Head& head) const;
  // `head.changes` must start from checked(). Throws kConflict.
  void AdvanceTo(const Head& head);

  SnapshotId checked() const { return checked_.id; }
  const DeletePlan& deletes(ObjectId table) { return plans_[table]; }
  void KeepFiles() { plans_.clear(); }

 private:
  bool MustReplan(ObjectId table, const TableChanges& changes, const ChangeSet& theirs) const;
  void CheckSearches(const Table& table, const TableChanges& changes, const Snapshot& latest);
  void Plan(const Table& table, const TableChanges& changes, const Snapshot& latest);
  void Discard(ObjectId table) noexcept;

  Lake& lake_;
  const PendingCommit& pending_;
  DeleteFileStore& store_;
  const CommitPolicy& policy_;
  Snapshot checked_;
  std::map<ObjectId, DeletePlan> plans_;
};

}  // namespace lochan
