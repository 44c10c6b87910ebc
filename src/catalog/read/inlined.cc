#include "catalog/read/inlined.h"

#include <iterator>

#include "catalog/layout.h"
#include "catalog/read/definitions.h"
#include "catalog/read/visibility.h"
#include "catalog/row_reader.h"

namespace lochan {

Statement SelectInlinedTables(ObjectId table) {
  // Expiry may remove a version's snapshots, and not every version has a row of its own.
  return {
      "SELECT table_name, COALESCE("
      "(SELECT min(begin_snapshot) FROM @ducklake_schema_versions v WHERE v.table_id = i.table_id "
      "AND v.schema_version = i.schema_version), "
      "(SELECT min(snapshot_id) FROM @ducklake_snapshot s WHERE s.schema_version = "
      "i.schema_version), "
      "(SELECT max(begin_snapshot) FROM @ducklake_schema_versions v WHERE v.schema_version <= "
      "i.schema_version)) "
      "FROM @ducklake_inlined_data_tables i WHERE table_id = ? ORDER BY schema_version",
      {table}};
}

std::vector<InlinedTable> ReadInlinedTables(const Rows& rows) {
  std::vector<InlinedTable> tables;
  for (const Cells& cells : rows) {
    RowReader row(cells, "ducklake_inlined_data_tables");
    tables.push_back({row.Text(), row.Get<SnapshotId>()});
  }
  return tables;
}

void SelectInlinedRows(ObjectId table, const std::vector<InlinedTable>& tables,
                       const InlinedWindow& window, Statements& statements) {
  // By position, since a catalog may have cut long column names short.
  const std::string rest = "AND begin_snapshot > ? ORDER BY row_id, begin_snapshot";
  const SnapshotId after = window.after.value_or(SnapshotId{-1});
  for (const InlinedTable& inlined : tables) {
    const std::string name = CatalogTable(inlined.name);
    statements.push_back(SelectColumns(table, inlined.columns_at));
    statements.push_back(
        window.with_deleted
            ? Statement{std::format("SELECT * FROM {} WHERE begin_snapshot <= ? {}", name, rest),
                        {window.snapshot, after}}
            : SelectVisible("*", name, window.snapshot, rest, {after}));
  }
}

std::vector<std::shared_ptr<const InlinedRows>> ReadInlinedRows(
    const std::vector<InlinedTable>& tables, SnapshotId snapshot, std::span<Rows> results) {
  constexpr int kBookkeepingColumns = 3;
  std::vector<std::shared_ptr<const InlinedRows>> batches;
  for (size_t i = 0; i < tables.size(); ++i) {
    Rows& rows = results[(2 * i) + 1];
    if (rows.empty()) continue;
    InlinedRows batch{
        tables[i].name, std::make_shared<const Columns>(ReadColumns(results[2 * i])), {}};
    if (rows[0].size() != batch.columns->size() + kBookkeepingColumns) {
      throw Error(
          ErrorKind::kCorrupt,
          "The catalog is damaged: the columns of {} are not those of its table. Restore the "
          "catalog from a backup",
          tables[i].name);
    }
    batch.rows.reserve(rows.size());
    for (Cells& cells : rows) {
      RowReader reader(cells, tables[i].name);
      InlinedRow row{reader.Integer(), reader.Get<SnapshotId>(), reader.Maybe<SnapshotId>(), {}};
      if (row.end_snapshot > snapshot) row.end_snapshot.reset();
      cells.erase(cells.begin(), cells.begin() + kBookkeepingColumns);
      row.values = std::move(cells);
      batch.rows.push_back(std::move(row));
    }
    batches.push_back(std::make_shared<const InlinedRows>(std::move(batch)));
  }
  return batches;
}

}  // namespace lochan
