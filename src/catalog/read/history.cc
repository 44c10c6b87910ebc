#include "catalog/read/history.h"

#include <algorithm>

#include "catalog/layout.h"
#include "catalog/read/definitions.h"
#include "catalog/read/files.h"
#include "catalog/read/inlined.h"
#include "catalog/row_reader.h"

namespace lochan {

namespace {

// Gives a condition on `ducklake_data_file`, given whether the table has inlined deletions.
using ChooseFiles = std::function<Statement(bool)>;

TableHistory LoadHistoryOf(ConnectionPool& pool, ObjectId table, SnapshotId last,
                           const ChooseFiles& choose, const Patience& patience) {
  return RetryIfTableVanishes([&] {
    Session session(pool, Session::Mode::kRead, patience);
    const auto found = session.Run(
        {SelectInlinedTables(table), pool.backend().FindTable(InlinedDeleteTableName(table))});
    const auto tables = ReadInlinedTables(found[0]);
    const bool has_deletions = !found[1].empty();

    const Statement chosen = choose(has_deletions);
    const std::string files = std::format(
        "FROM @ducklake_data_file WHERE table_id = ? AND begin_snapshot <= ? AND ({})", chosen.sql);
    Cells of_files = {table, last};
    of_files.insert(of_files.end(), chosen.parameters.begin(), chosen.parameters.end());
    Cells of_deletes = {table, last};
    of_deletes.insert(of_deletes.end(), of_files.begin(), of_files.end());
    Statements statements = {
        {std::format("SELECT {} {} ORDER BY data_file_id", kDataFileColumns, files), of_files},
        {std::format("SELECT {} FROM @ducklake_delete_file WHERE table_id = ? AND begin_snapshot "
                     "<= ? AND data_file_id IN (SELECT data_file_id {})",
                     kDeleteFileColumns, files),
         of_deletes},
        SelectMappings(table)};
    SelectInlinedRows(table, tables, {std::nullopt, last, true}, statements);
    if (has_deletions) statements.push_back(SelectInlinedDeletions(table, last));
    std::vector<Rows> results = session.Finish(std::move(statements));

    TableHistory history{{}, ReadInlinedRows(tables, last, std::span(results).subspan(3))};
    auto delete_files = ReadDeleteFiles(results[1]);
    auto deletions = ReadInlinedDeletions(has_deletions ? results.back() : Rows());
    for (DataFile& file : ReadDataFiles(results[0], ReadMappings(results[2]))) {
      const FileId id = file.id;
      history.files.push_back(
          {std::move(file), std::move(delete_files[id]), std::move(deletions[id])});
    }
    return history;
  });
}

}  // namespace

TableHistory LoadHistory(ConnectionPool& pool, ObjectId table, SnapshotId first, SnapshotId last,
                         const Patience& patience) {
  const auto choose = [&](bool /*has_inlined_deletions*/) {
    return Statement{"end_snapshot IS NULL OR end_snapshot >= ?", {first}};
  };
  return LoadHistoryOf(pool, table, last, choose, patience);
}

TableHistory LoadHistoryAfter(ConnectionPool& pool, ObjectId table, const Snapshot& earlier,
                              bool with_deletes, SnapshotId last, const Patience& patience) {
  const auto choose = [&](bool has_inlined_deletions) {
    Statement chosen = FilesBetween(earlier.next_file_id, {INT64_MAX});
    if (!with_deletes) return chosen;
    // Each part can go by an index, as their OR could not.
    chosen.sql = std::format(
        "data_file_id IN (SELECT data_file_id FROM (SELECT data_file_id FROM @ducklake_data_file "
        "WHERE {} "
        "UNION SELECT data_file_id FROM @ducklake_data_file WHERE end_snapshot > ? "
        "UNION SELECT data_file_id FROM @ducklake_delete_file WHERE delete_file_id >= ?{}) AS "
        "changed)",
        chosen.sql,
        has_inlined_deletions
            ? std::format(" UNION SELECT file_id FROM {} WHERE begin_snapshot > ?",
                          CatalogTable(InlinedDeleteTableName(table)))
            : "");
    chosen.parameters.insert(chosen.parameters.end(), {earlier.id, earlier.next_file_id});
    if (has_inlined_deletions) chosen.parameters.emplace_back(earlier.id);
    return chosen;
  };
  return LoadHistoryOf(pool, table, last, choose, patience);
}

std::set<SnapshotId> LoadColumnChanges(Session& session, ObjectId table) {
  const auto found = session.Run(
      {{"SELECT begin_snapshot FROM @ducklake_column WHERE table_id = ? UNION "
        "SELECT end_snapshot FROM @ducklake_column WHERE table_id = ? AND end_snapshot IS NOT NULL",
        {table, table}}});
  std::set<SnapshotId> changes;
  for (const Cells& cells : found[0])
    changes.insert(RowReader(cells, "ducklake_column").Get<SnapshotId>());
  return changes;
}

std::map<SnapshotId, std::shared_ptr<const Columns>> LoadShapes(
    ConnectionPool& pool, ObjectId table, const std::set<SnapshotId>& snapshots,
    const Patience& patience) {
  Session session(pool, Session::Mode::kRead, patience);
  std::set<SnapshotId> changes = LoadColumnChanges(session, table);
  changes.insert({-1});
  const auto last_change = [&](SnapshotId snapshot) {
    return *std::prev(changes.upper_bound(snapshot));
  };

  std::map<SnapshotId, std::shared_ptr<const Columns>> by_change;
  for (SnapshotId snapshot : snapshots) by_change[last_change(snapshot)];
  Statements statements;
  for (const auto& [change, unread] : by_change) statements.push_back(SelectColumns(table, change));
  const auto results = session.Finish(std::move(statements));
  std::shared_ptr<const Columns> previous;
  for (size_t i = 0; auto& [change, shape] : by_change) {
    Columns columns = ReadColumns(results[i++]);
    if (!previous || !SameLayout(*previous, columns))
      previous = std::make_shared<const Columns>(std::move(columns));
    shape = previous;
  }
  std::map<SnapshotId, std::shared_ptr<const Columns>> shapes;
  for (SnapshotId snapshot : snapshots) shapes[snapshot] = by_change[last_change(snapshot)];
  return shapes;
}

}  // namespace lochan
