#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "engine/attach/transaction.h"

namespace lochan::engine {

enum class ChangeSide : uint8_t { kInsertions, kDeletions };

// Which rows of a table came and went in a range of snapshots, and when. Upkeep moves rows but
// changes none, and a row that came and went in one snapshot was never there.
class ChangeLog {
 public:
  // A range with an expired snapshot in it is kNotFound, since what that did is no longer known.
  ChangeLog(LakeTransaction& transaction, std::shared_ptr<const Table> table, SnapshotId first,
            SnapshotId last);

  // Holds every row of that side, among others, and hides no deleted one.
  const TableState& rows(ChangeSide side) const {
    return side == ChangeSide::kInsertions ? inserted_ : deleted_;
  }
  // When a row of rows() came or went, if that was in the range. The arguments are its virtual
  // columns.
  std::optional<SnapshotId> DateOf(ChangeSide side, int64_t source, int64_t position,
                                   SnapshotId snapshot) const;
  // Whether one snapshot both inserted and deleted, as an update does.
  bool MayHaveUpdates() const { return may_have_updates_; }

 private:
  struct FileDates {
    std::vector<Deletion> deletions;
    std::optional<SnapshotId> end;  // Of the rows that are left.
  };

  void ReadSnapshots(LakeTransaction& transaction);
  void AddFile(ClientContext& context, const FileHistory& history);
  void AddInlined(const InlinedRows& batch);
  bool Covers(std::optional<SnapshotId> snapshot) const {
    return snapshot >= first_ && snapshot <= last_;
  }

  SnapshotId first_;
  SnapshotId last_;
  TableState inserted_;
  TableState deleted_;
  std::set<SnapshotId> rewrites_;
  std::map<FileId, FileDates> files_;
  bool may_have_updates_ = false;
};

}  // namespace lochan::engine
