#include "catalog/read/contents.h"

#include <algorithm>

#include "catalog/layout.h"
#include "catalog/read/files.h"
#include "catalog/read/inlined.h"
#include "catalog/read/snapshots.h"

namespace lochan {
namespace {

// Past this, reading what each snapshot changed costs more than reading the table again.
constexpr int64_t kMostSnapshotsToFollow = 20'000;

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

// Reads what a table gained after `earlier`, or all of it, and adds that to the outline.
void ReadRowsInto(TableOutline& outline, Session& session, const Snapshot* earlier,
                  const std::vector<InlinedTable>& inlined, bool has_inlined_deletions) {
  const SnapshotId snapshot = outline.snapshot.id;
  const FileId from = earlier != nullptr ? earlier->next_file_id : outline.listed_from();
  Statements statements;
  SelectFileEntries(outline.table, snapshot, FilesBetween(from, {INT64_MAX}), statements);
  statements.push_back(SelectMappings(outline.table));
  SelectInlinedRows(
      outline.table, inlined,
      {earlier != nullptr ? std::optional(earlier->id) : std::nullopt, snapshot, false},
      statements);
  if (has_inlined_deletions) statements.push_back(SelectInlinedDeletions(outline.table, snapshot));
  std::vector<Rows> results = session.Finish(std::move(statements));

  TableContents contents = earlier != nullptr ? *outline.listed : TableContents();
  auto deletions = ReadInlinedDeletions(has_inlined_deletions ? results.back() : Rows());
  ReadFileEntries(results, snapshot, ReadMappings(results[kFileStatements]), deletions,
                  contents.files);
  for (auto& batch :
       ReadInlinedRows(inlined, snapshot, std::span(results).subspan(kFileStatements + 1))) {
    AppendBatch(contents.inlined, std::move(batch));
  }
  outline.listed = std::make_shared<const TableContents>(std::move(contents));
  if (earlier != nullptr || !outline.unlisted) return;
  deletions.erase(deletions.lower_bound(from), deletions.end());
  outline.unlisted->inlined_deletions = std::move(deletions);
}

// The snapshot after which changes would make `earlier` differ from what is asked for. Changes
// after the one that is asked for count too, since they may have rewritten its past.
std::optional<SnapshotId> FollowedThrough(const TableOutline* earlier,
                                          const OutlineRequest& request) {
  if (earlier == nullptr || earlier->listed_from() != request.unlisted.end) return std::nullopt;
  if (earlier->snapshot == request.snapshot) return earlier->checked_through;
  const int64_t distance = request.snapshot.id.value - earlier->snapshot.id.value;
  // The files that it has gained since must all be listed.
  if (distance <= 0 || distance > kMostSnapshotsToFollow ||
      earlier->snapshot.next_file_id < request.unlisted.end)
    return std::nullopt;
  return earlier->snapshot.id;
}

TableOutline LoadOutlineOnce(ConnectionPool& pool, const OutlineRequest& request,
                             const TableOutline* earlier, const Patience& patience) {
  const ObjectId table = request.table;
  const auto followed = FollowedThrough(earlier, request);
  Session session(pool, Session::Mode::kRead, patience);
  Statements statements = {SelectSnapshotId(request.snapshot.id), SelectInlinedTables(table),
                           pool.backend().FindTable(InlinedDeleteTableName(table)),
                           SelectLatestSnapshot()};
  if (followed) statements.push_back(SelectChangesAfter(*followed));
  const std::vector<Rows> results = session.Run(std::move(statements));
  RequireUnexpired(results[0], request.snapshot.id);
  const auto inlined = ReadInlinedTables(results[1]);
  TableOutline outline{table, request.snapshot, ReadLatestSnapshot(results[3]).id};

  const auto changes =
      followed ? ReadChanges(results[4], *followed, outline.checked_through) : std::nullopt;
  if (changes && !changes->MayHaveRemovedRows(table)) {
    outline.listed = earlier->listed;
    outline.unlisted = earlier->unlisted;
    if (earlier->snapshot != request.snapshot && changes->MayHaveAddedRows(table))
      ReadRowsInto(outline, session, &earlier->snapshot, inlined, false);
    return outline;
  }
  if (request.unlisted.end != FileId()) {
    outline.unlisted = std::make_shared<UnlistedFiles>();
    outline.unlisted->summaries = request.summaries;
    outline.unlisted->span = request.unlisted;
  }
  ReadRowsInto(outline, session, nullptr, inlined, !results[2].empty());
  return outline;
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
  for (DataFile& file : ReadDataFiles(results[first], ReadMappings(results[first + 3]))) {
    const FileId id = file.id;
    if (!deletions.contains(id)) continue;
    history.files.push_back(
        {std::move(file), std::move(delete_files[id]), std::move(deletions[id])});
  }
  return history;
}

}  // namespace

TableOutline LoadOutline(ConnectionPool& pool, const OutlineRequest& request,
                         const TableOutline* earlier, const Patience& patience) {
  return RetryIfTableVanishes([&] { return LoadOutlineOnce(pool, request, earlier, patience); });
}

InlinedHistory LoadInlinedHistory(ConnectionPool& pool, ObjectId table, SnapshotId snapshot,
                                  const Patience& patience) {
  return RetryIfTableVanishes(
      [&] { return LoadInlinedHistoryOnce(pool, table, snapshot, patience); });
}

}  // namespace lochan
