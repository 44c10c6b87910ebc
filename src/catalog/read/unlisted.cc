#include "catalog/read/unlisted.h"

#include <algorithm>
#include <set>

#include "catalog/for_ids.h"
#include "catalog/read/files.h"
#include "catalog/read/snapshots.h"
#include "catalog/read/visibility.h"
#include "catalog/row_reader.h"

namespace lochan {
namespace {

constexpr size_t kFilesAtOnce = 16'384;

}  // namespace

UnlistedReader::UnlistedReader(ConnectionPool& pool, const TableOutline& outline,
                               const Patience& patience)
    : session_(pool, Session::Mode::kRead, patience), outline_(outline) {
  const auto results =
      session_.Run({SelectSnapshotId(outline.snapshot.id), SelectLatestSnapshot(),
                    SelectChangesAfter(outline.checked_through), SelectMappings(outline.table)});
  RequireUnexpired(results[0], outline.snapshot.id);
  latest_ = ReadLatestSnapshot(results[1]);
  const auto changes = ReadChanges(results[2], outline.checked_through, latest_.id);
  is_outdated_ = !changes || changes->MayHaveCompacted(outline.table);
  mappings_ = ReadMappings(results[3]);
}

FileEntries UnlistedReader::Files(const FileChoice& choice) {
  const ObjectId table = outline_.table;
  const SnapshotId snapshot = outline_.snapshot.id;
  const FileId end = outline_.listed_from();
  FileEntries files;
  const auto read = [&](Statements statements) {
    const auto results = session_.Run(std::move(statements));
    for (auto rest = std::span(results); !rest.empty(); rest = rest.subspan(kFileStatements))
      ReadFileEntries(rest, snapshot, mappings_, outline_.unlisted->inlined_deletions, files);
  };
  if (choice.ids) {
    const auto first = std::ranges::lower_bound(*choice.ids, choice.from);
    std::span rest(first, std::max(first, std::ranges::lower_bound(*choice.ids, end)));
    while (!rest.empty()) {
      const auto page = rest.first(std::min(rest.size(), kFilesAtOnce));
      rest = rest.subspan(page.size());
      Statements statements;
      for (const Statement& some : ForIds("data_file_id", page))
        SelectFileEntries(table, snapshot, some, statements);
      read(std::move(statements));
    }
    return files;
  }
  for (FileId first = choice.from; first < end;) {
    const auto next = session_.Run(
        {{"SELECT data_file_id FROM @ducklake_data_file WHERE table_id = ? AND data_file_id >= ? "
          "ORDER BY data_file_id LIMIT 1 OFFSET ?",
          {table, first, kFilesAtOnce}}})[0];
    const FileId stop =
        next.empty() ? end : std::min(end, RowReader(next[0], "ducklake_data_file").Get<FileId>());
    Statements statements;
    SelectFileEntries(table, snapshot, FilesBetween(std::exchange(first, stop), stop), statements);
    read(std::move(statements));
  }
  return files;
}

FileCensus UnlistedReader::Census() {
  const SnapshotId snapshot = outline_.snapshot.id;
  const auto select = [&](std::string_view columns, std::string_view from) {
    return SelectVisible(columns, from, snapshot, "AND table_id = ? AND data_file_id < ?",
                         {outline_.table, outline_.listed_from()});
  };
  Statements statements = {select("count(*), CAST(sum(record_count) AS BIGINT), max(partial_max)",
                                  "@ducklake_data_file"),
                           select("data_file_id", "@ducklake_delete_file")};
  std::vector<Rows> results = session_.Run(std::move(statements));
  RowReader totals(results[0].at(0), "ducklake_data_file");
  FileCensus census{{totals.Integer(), totals.MaybeInteger().value_or(0)}, {}};
  if (totals.Maybe<SnapshotId>() > snapshot) {
    Statement later = select("data_file_id", "@ducklake_data_file");
    later.sql += " AND partial_max > ?";
    later.parameters.emplace_back(snapshot);
    std::ranges::move(session_.Run({later})[0], std::back_inserter(results[1]));
  }
  std::set<FileId> irregular;
  for (const Cells& cells : results[1])
    irregular.insert(RowReader(cells, "a list of files").Get<FileId>());
  for (const auto& [file, deletions] : outline_.unlisted->inlined_deletions) irregular.insert(file);
  census.irregular.assign(irregular.begin(), irregular.end());
  return census;
}

}  // namespace lochan
