#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/attach/transaction.h"

namespace lochan::engine {

// A table at two snapshots. It may be absent from one, or have been replaced in between.
struct TableVersions {
  Snapshot from;
  Snapshot to;
  std::shared_ptr<const Table> before;
  std::shared_ptr<const Table> after;

  bool IsOneTable() const { return before && after && before->id == after->id; }
};

// Throws kInvalid if `from` is the later.
void RequireInOrder(const Snapshot& from, const Snapshot& to);

// The name is the table's at `to`, or else at `from`.
TableVersions FindVersions(LakeTransaction& transaction, const std::optional<std::string>& schema,
                           const std::string& name, const Snapshot& from, const Snapshot& to);

// A query for the rows that were added, removed and changed. With no key, row ids pair them.
std::string RowDiffSql(LakeTransaction& transaction, const TableVersions& versions,
                       const std::vector<std::string>& key);

// lochan_rows_at(lake, table_id, version, columns_version): a table's rows at one snapshot, in the
// columns that it has at another.
TableFunction RowsAtFunction();

struct SchemaChange {
  std::string change;
  std::optional<std::string> column;
  std::optional<std::string> before;
  std::optional<std::string> after;
};
std::vector<SchemaChange> DiffSchemas(const TableVersions& versions);

}  // namespace lochan::engine
