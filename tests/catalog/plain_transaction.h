#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "catalog/commit/commit.h"
#include "catalog/read/contents.h"
#include "memory_files.h"

namespace lochan {

using Numbers = std::multiset<int64_t>;

// The first table that a lake is given. It has one integer column.
inline constexpr ObjectId kFirstTable{1};

// Plays the engine's part in a transaction on that table, as plainly as it can be played.
class PlainTransaction {
 public:
  // Deletes of up to this many rows stay in the catalog.
  static constexpr int64_t kInlineLimit = 1;

  PlainTransaction(Lake& lake, MemoryFiles& files, std::optional<SnapshotId> at = {});

  template <typename T>
  PlainTransaction& Put(const T& object) {
    return Edit([&](Definitions& all) { all.Put(object); });
  }
  PlainTransaction& Drop(ObjectId id) {
    return Edit([&](Definitions& all) { all.Erase(id); });
  }
  PlainTransaction& Rename(std::string name);
  PlainTransaction& AddFile(const Numbers& numbers);
  PlainTransaction& Inline(const Numbers& numbers);
  PlainTransaction& Delete(const Numbers& numbers);
  // Must come before any other change to the rows.
  PlainTransaction& Flush();

  Numbers Read();
  std::optional<Snapshot> Commit();
  PendingCommit& pending() { return pending_; }

 private:
  PlainTransaction& Edit(const std::function<void(Definitions&)>& edit);
  const Table& table() const { return *pending_.definitions->FindTable(kFirstTable); }
  TableChanges& changes() { return pending_.tables[kFirstTable]; }
  std::shared_ptr<const TableContents> Committed();
  // The file's live rows, by position.
  std::map<int64_t, int64_t> LiveRows(const FileEntry& entry);
  void Fold(const DataFile& data, std::vector<Deletion> deletions,
            const std::vector<DeleteFile>& replaces);

  Lake& lake_;
  MemoryFiles& files_;
  PendingCommit pending_;
  int64_t next_file_id_ = kFirstProvisionalId;
};

}  // namespace lochan
