#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "catalog/read/table_cache.h"
#include "core/pending.h"

namespace lochan::engine {

// One transaction's outlines of tables, so that its statements see the same files whatever upkeep
// does meanwhile. Only when a large table's unlisted files have been merged must it look again.
class SeenTables {
 public:
  explicit SeenTables(TableCache& cache) : cache_(cache) {}

  struct Place {
    const Table& table;
    Snapshot snapshot;
    const Patience& patience;
    uint64_t statement = 0;                 // Tells the transaction's statements apart.
    const TableChanges* changes = nullptr;  // The transaction's, if this is its own snapshot.
  };

  const TableOutline& Outline(const Place& place) { return Provide(place).outline; }
  // Calls `read` until it finds the outline not outdated. Throws kConflict if the transaction's
  // changes speak of rows that have moved.
  void Read(const Place& place, const std::function<bool(const TableOutline&)>& read);
  // The running statement may delete rows from these files, or inlined ones.
  void NoteSearch(const Place& place, const FileEntries& files);

 private:
  struct Seen {
    TableOutline outline;
    std::set<FileId> searched;
    std::optional<uint64_t> searched_by;  // The statement.
  };

  Seen& Provide(const Place& place);
  bool TryToRefresh(const Place& place, Seen& seen);

  TableCache& cache_;
  std::map<std::pair<ObjectId, SnapshotId>, Seen> seen_;
};

}  // namespace lochan::engine
