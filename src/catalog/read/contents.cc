#include "catalog/read/contents.h"

#include <algorithm>

#include "catalog/layout.h"
#include "catalog/read/files.h"
#include "catalog/read/inlined.h"
#include "catalog/read/snapshots.h"
#include "catalog/read/visibility.h"

namespace lochan {
namespace {

using SharedContents = std::shared_ptr<const TableContents>;

Statement SelectDataFiles(ObjectId table, SnapshotId snapshot, FileId from) {
  return SelectVisible(kDataFileColumns, "@ducklake_data_file", snapshot,
                       "AND table_id = ? AND data_file_id >= ? ORDER BY data_file_id",
                       {table, from});
}

// Keeps the number of batches logarithmic in the rows, so that each row is copied only so often.
void AppendBatch(std::vector<std::shared_ptr<const InlinedRows>>& batches,
                 std::shared_ptr<const InlinedRows> batch) {
  while (!batches.empty() && batches.back()->catalog_table == batch->catalog_table &&
         batches.back()->rows.size() <= batch->rows.size()) {
    auto merged = std::make_shared<InlinedRows>(*batches.back());
    merged->rows.insert(merged->rows.end(), batch->rows.begin(), batch->rows.end());
    batches.pop_back();
    batch = std::move(merged);
  }
  batches.push_back(std::move(batch));
}

// Reads what a table gained after `earlier`, or all of it, and adds that to `contents`.
void ReadRowsInto(TableContents& contents, Session& session, ObjectId table, SnapshotId snapshot,
                  const Snapshot* earlier, const std::vector<InlinedTable>& inlined,
                  bool has_inlined_deletions) {
  const FileId from = earlier != nullptr ? earlier->next_file_id : FileId{};
  Statements statements = {SelectDataFiles(table, snapshot, from),
                           SelectVisible(kDeleteFileColumns, "@ducklake_delete_file", snapshot,
                                         "AND table_id = ? AND data_file_id >= ?", {table, from})};
  statements.push_back(SelectPartitionValues(table, from));
  statements.push_back(SelectMappings(table));
  SelectInlinedRows(
      table, inlined,
      {earlier != nullptr ? std::optional(earlier->id) : std::nullopt, snapshot, false},
      statements);
  if (has_inlined_deletions) statements.push_back(SelectInlinedDeletions(table, snapshot));
  std::vector<Rows> results = session.Finish(std::move(statements));

  auto delete_files = ReadDeleteFiles(results[1]);
  auto deletions = ReadInlinedDeletions(has_inlined_deletions ? results.back() : Rows());
  auto partitions = ReadPartitionValues(results[2]);
  for (DataFile& file : ReadDataFiles(results[0], results[3])) {
    if (auto found = partitions.extract(file.id)) file.partition_values = std::move(found.mapped());
    FileEntry entry{std::move(file), std::nullopt, {}};
    if (auto found = delete_files.extract(entry.data.id)) {
      if (found.mapped().size() > 1) {
        throw Error(
            ErrorKind::kCorrupt,
            "The catalog is damaged: \"{}\" has several delete files at snapshot {}. Restore "
            "the catalog from a backup",
            entry.data.path.text, snapshot.value);
      }
      entry.delete_file = std::move(found.mapped()[0]);
    }
    if (auto found = deletions.extract(entry.data.id))
      entry.inlined_deletions = std::move(found.mapped());
    contents.files.push_back(std::make_shared<const FileEntry>(std::move(entry)));
  }
  for (auto& batch : ReadInlinedRows(inlined, snapshot, std::span(results).subspan(4))) {
    AppendBatch(contents.inlined, std::move(batch));
  }
}

SharedContents LoadContentsOnce(ConnectionPool& pool, ObjectId table, const Snapshot& snapshot,
                                const ContentsAt* earlier, const Patience& patience) {
  Session session(pool, Session::Mode::kRead, patience);
  Statements statements = {
      {"SELECT 1 FROM @ducklake_snapshot WHERE snapshot_id = ?", {snapshot.id}},
      SelectInlinedTables(table),
      pool.backend().FindTable(InlinedDeleteTableName(table))};
  if (earlier != nullptr) {
    statements.push_back(SelectLatestSnapshot());
    statements.push_back(SelectChangesAfter(earlier->snapshot.id));
  }
  const std::vector<Rows> results = session.Run(std::move(statements));
  if (results[0].empty()) {
    throw Error(ErrorKind::kNotFound,
                "Snapshot {} was expired while it was being read. Start again from a newer one",
                snapshot.id.value);
  }
  const auto inlined = ReadInlinedTables(results[1]);

  // Changes after `snapshot` count too, since they may have rewritten its past.
  const auto changes = earlier != nullptr ? ReadChanges(results[4], earlier->snapshot.id,
                                                        ReadLatestSnapshot(results[3]).id)
                                          : std::nullopt;
  TableContents contents;
  if (changes && !changes->MayHaveRemovedRows(table)) {
    if (!changes->MayHaveAddedRows(table)) return earlier->contents;
    contents = *earlier->contents;
    ReadRowsInto(contents, session, table, snapshot.id, &earlier->snapshot, inlined, false);
  } else {
    ReadRowsInto(contents, session, table, snapshot.id, nullptr, inlined, !results[2].empty());
  }
  return std::make_shared<const TableContents>(std::move(contents));
}

InlinedHistory LoadInlinedHistoryOnce(ConnectionPool& pool, ObjectId table, SnapshotId snapshot,
                                      const Patience& patience) {
  Session session(pool, Session::Mode::kRead, patience);
  const std::string deletes = InlinedDeleteTableName(table);
  const auto found = session.Run({SelectInlinedTables(table), pool.backend().FindTable(deletes)});
  auto tables = ReadInlinedTables(found[0]);
  // A flush drops all but the last of these, and the last as of `snapshot` may hold later rows.
  std::erase_if(tables, [&](const InlinedTable& inlined) { return inlined.columns_at > snapshot; });
  const bool has_deletions = !found[1].empty();

  Statements statements;
  SelectInlinedRows(table, tables, {std::nullopt, snapshot, true}, statements);
  const size_t first = statements.size();
  if (has_deletions) {
    const auto select_files = [&](std::string_view columns, std::string_view from) {
      statements.push_back(
          {std::format("SELECT {} FROM {} WHERE table_id = ? AND begin_snapshot <= ? AND "
                       "data_file_id IN (SELECT file_id FROM {}) ORDER BY 1",
                       columns, from, CatalogTable(deletes)),
           {table, snapshot}});
    };
    select_files(kDataFileColumns, "@ducklake_data_file");
    select_files(kDeleteFileColumns, "@ducklake_delete_file");
    statements.push_back(SelectInlinedDeletions(table, snapshot));
    statements.push_back(SelectMappings(table));
  }
  std::vector<Rows> results = session.Finish(std::move(statements));

  InlinedHistory history;
  for (const InlinedTable& inlined : tables) history.tables.push_back(inlined.name);
  history.rows = ReadInlinedRows(tables, snapshot, results);
  if (!has_deletions) return history;
  auto delete_files = ReadDeleteFiles(results[first + 1]);
  auto deletions = ReadInlinedDeletions(results[first + 2]);
  for (DataFile& file : ReadDataFiles(results[first], results[first + 3])) {
    const FileId id = file.id;
    if (!deletions.contains(id)) continue;
    history.files.push_back(
        {std::move(file), std::move(delete_files[id]), std::move(deletions[id])});
  }
  return history;
}

}  // namespace

SharedContents LoadContents(ConnectionPool& pool, ObjectId table, const Snapshot& snapshot,
                            const ContentsAt* earlier, const Patience& patience) {
  return RetryIfTableVanishes(
      [&] { return LoadContentsOnce(pool, table, snapshot, earlier, patience); });
}

InlinedHistory LoadInlinedHistory(ConnectionPool& pool, ObjectId table, SnapshotId snapshot,
                                  const Patience& patience) {
  return RetryIfTableVanishes(
      [&] { return LoadInlinedHistoryOnce(pool, table, snapshot, patience); });
}

}  // namespace lochan
