#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "catalog/summaries/store.h"

namespace lochan {

struct SummaryPolicy {
  int64_t files_per_group = 4096;
  bool may_store = true;  // If not, summaries that the catalog lacks are made in memory alone.
};

// Finds the few files of a large table that a query needs, without reading the rows of the others.
// It makes what is missing as it goes, and stores that if it can. Safe to use from any thread.
class FileSummaries {
 public:
  FileSummaries(ConnectionPool& pool, const Table& table, SummaryPolicy policy)
      : pool_(pool),
        table_(table.id),
        policy_(policy),
        store_(pool, table),
        look_again_at_{policy.files_per_group} {}

  // Groups all but the newest files, and gives the groups as one.
  FileGroup CatchUp(const Snapshot& latest, const Patience& patience);
  // After a commit of that many files: summarizes the groups that they filled, by the columns that
  // queries are likeliest to filter on.
  void FollowCommit(const Table& table, int64_t files, const Snapshot& latest,
                    const Patience& patience);
  // Stores all that is missing, and throws if it cannot. Call it before any other.
  FileGroup Complete(const Table& table, const Snapshot& latest, const Patience& patience);

  // The files below `end` that may meet a predicate with at least one field, in order. Files that
  // have been merged away may be there or not.
  std::vector<FileId> Matching(const Table& table, const Predicate& predicate, FileId end,
                               const Patience& patience);
  // A range that covers all of the files below `end`.
  ValueRange Overall(const PruningColumn& column, FileId end, const Patience& patience);
  // `files` all lie below end().
  std::vector<ValueRange> Ranges(const PruningColumn& column, std::span<const FileId> files,
                                 const Patience& patience);

  FileId end() const { return end_; }
  int64_t size_bytes() const { return size_bytes_; }
  // Forgets what takes the most memory, unless it is in use.
  void Shed();

 private:
  // One column in one group.
  struct Part {
    ValueRange overall;
    std::optional<RangePack> ranges;
  };
  using Parts = std::vector<Part>;
  using Places = std::vector<size_t>;

  // Gives how many groups it made.
  size_t Extend(const Snapshot& latest, const Patience& patience);
  FileGroup NextGroup(const Patience& patience);
  void Add(const FileGroup& group);
  Parts& ProvideOverall(const PruningColumn& column, const Patience& patience);
  void ProvideRanges(const PruningColumn& column, Parts& parts, Places places,
                     const Patience& patience);
  // `take` hears of each summary, and whether it was stored.
  using Take = std::function<void(size_t place, const GroupSummary&, bool is_stored)>;
  void Summarize(const PruningColumn& column, std::span<const size_t> places,
                 const Patience& patience, const Take& take);
  bool TryToStore(const std::function<void(SummaryStore::LockWait)>& save);
  void Keep(Part& part, std::optional<RangePack> ranges);

  ConnectionPool& pool_;
  ObjectId table_;
  std::atomic<FileId> end_;
  std::atomic<int64_t> size_bytes_ = 0;

  std::timed_mutex mutex_;  // Guards the rest.
  SummaryPolicy policy_;
  bool must_store_ = false;
  SummaryStore store_;
  FileId look_again_at_;
  std::vector<FileGroup> groups_;
  FileGroup all_;
  std::map<std::pair<FieldId, std::string>, Parts> columns_;
};

}  // namespace lochan
