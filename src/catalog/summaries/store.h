#pragma once

#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "catalog/session.h"
#include "catalog/summaries/column.h"

namespace lochan {

// The files that a table had, with ids in [first, end), when it was made. No other will get such an
// id, and a file's statistics never change, so what is said of a group stays true whoever writes.
struct FileGroup {
  FileId first;
  FileId end;
  int64_t files = 0;
  int64_t rows = 0;
};

// One column's ranges in one group, as RangePacks.
struct GroupSummary {
  FileGroup group;
  std::string overall;  // Of one range that covers all the others.
  std::string ranges;
};

// One table's rows in `lochan_v1_file_summaries`. They only save time, so those that cannot be read
// are taken to be absent.
class SummaryStore {
 public:
  SummaryStore(ConnectionPool& pool, const Table& table)
      : pool_(pool), table_(table.id), uuid_(table.uuid) {}

  // Those that follow on each other from `first`.
  std::vector<FileGroup> LoadGroups(FileId first, const Patience& patience);
  // Each gives a text for each group, which is empty if there is none.
  std::vector<std::string> LoadOverall(const PruningColumn& column,
                                       std::span<const FileGroup> groups, const Patience& patience);
  std::vector<std::string> LoadRanges(const PruningColumn& column,
                                      std::span<const FileGroup> groups, const Patience& patience);

  // These wait only so long for the lake's lock, and make the table if need be.
  using LockWait = std::chrono::milliseconds;
  void Save(std::span<const FileGroup> groups, LockWait wait, const Patience& patience);
  void Save(const PruningColumn& column, std::span<const GroupSummary> summaries, LockWait wait,
            const Patience& patience);

  // Removes this table's rows if most of the files that they speak of are gone, so that they are
  // made anew.
  void ClearIfOutworn(const Patience& patience);

 private:
  bool Exists(const Patience& patience);
  std::vector<Rows> Read(Statements statements, const Patience& patience);
  void Write(Statements statements, LockWait wait, const Patience& patience);
  void Create(LockWait wait, const Patience& patience);
  void Replace(FieldId column, const std::string& kind, const FileGroup& group, Cell overall,
               Cell ranges, Statements& statements) const;
  // With the table's UUID, which tells it from a table of an earlier lake in the same place.
  std::string KindOf(const PruningColumn& column) const { return uuid_ + " " + column.Kind(); }

  ConnectionPool& pool_;
  ObjectId table_;
  std::string uuid_;
  bool exists_ = false;
};

void ForgetSummariesOfGoneTables(ConnectionPool& pool, const Patience& patience);

}  // namespace lochan
