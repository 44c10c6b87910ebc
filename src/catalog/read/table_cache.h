#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "catalog/read/contents.h"
#include "catalog/session.h"
#include "core/predicate.h"

namespace lochan {

// Each table's newest known contents, and the statistics of the columns that queries have filtered
// on. Past its budget it forgets the tables that were used least lately. Safe from any thread.
class TableCache {
 public:
  TableCache(ConnectionPool& pool, int64_t budget_bytes)
      : pool_(pool), budget_bytes_(budget_bytes) {}

  std::shared_ptr<const TableContents> Contents(ObjectId table, const Snapshot& snapshot,
                                                const Patience& patience);

  // Upkeep rewrites the past, so what is known of an older snapshot must be checked again.
  void NoteLatest(SnapshotId snapshot);

  // What the statistics say of one leaf in each of the files.
  std::vector<ValueRange> Ranges(const Table& table, FieldId field, const FileEntries& files,
                                 const Patience& patience);

  // Drops the files whose partition values or committed statistics rule `predicate` out, and keeps
  // the others in order.
  void Prune(const Table& table, const Predicate& predicate, FileEntries& files,
             const Patience& patience);

 private:
  // A file's statistics never change, and ids only grow, so what is loaded stays true.
  struct ColumnRanges {
    Type type;
    FileId loaded_below;
    std::map<FileId, ValueRange> by_file;
    bool is_nested = false;
  };

  struct Slot {
    std::timed_mutex mutex;  // Guards `newest` and `columns`.
    ContentsAt newest;
    SnapshotId checked_through;
    std::map<FieldId, ColumnRanges> columns;
    int64_t bytes = 0;
    int64_t last_use = 0;
  };

  std::shared_ptr<Slot> SlotOf(ObjectId table);
  void LoadRanges(Slot& slot, const Table& table, const std::set<FieldId>& fields, FileId below,
                  const Patience& patience);
  void Account(Slot& slot);
  SnapshotId latest();

  ConnectionPool& pool_;
  int64_t budget_bytes_;
  std::mutex mutex_;  // Guards the rest, and each slot's `bytes` and `last_use`.
  std::map<ObjectId, std::shared_ptr<Slot>> slots_;
  int64_t uses_ = 0;
  SnapshotId latest_;
};

}  // namespace lochan
