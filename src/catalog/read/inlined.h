#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/driver.h"
#include "core/contents.h"

// A table's inlined rows lie in one catalog table for each shape that it has had.
namespace lochan {

struct InlinedTable {
  std::string name;
  SnapshotId columns_at;  // A snapshot at which the table had this shape.
};

Statement SelectInlinedTables(ObjectId table);
// Oldest first.
std::vector<InlinedTable> ReadInlinedTables(const Rows& rows);

// A flush may drop an emptied table between a reader's two round trips.
template <typename Load>
auto RetryIfTableVanishes(const Load& load) {
  constexpr int kAttempts = 3;
  for (int attempt = 1;; ++attempt) {
    try {
      return load();
    } catch (const DriverError& error) {
      if (error.fault() != Fault::kMissingTable || attempt == kAttempts) throw;
    }
  }
}

// Which rows to read.
struct InlinedWindow {
  std::optional<SnapshotId> after;  // Only those inserted later.
  SnapshotId snapshot;
  bool with_deleted = false;  // Those deleted by `snapshot` too, with their end.
};

// Adds two statements for each table to `statements`.
void SelectInlinedRows(ObjectId table, const std::vector<InlinedTable>& tables,
                       const InlinedWindow& window, Statements& statements);
// Takes the results of those statements. Leaves out the tables that have no rows.
std::vector<std::shared_ptr<const InlinedRows>> ReadInlinedRows(
    const std::vector<InlinedTable>& tables, SnapshotId snapshot, std::span<Rows> results);

}  // namespace lochan
