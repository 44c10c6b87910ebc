#include "catalog/own/folder_indexes.h"

#include <charconv>

#include "catalog/own/hash.h"
#include "catalog/own/tables.h"
#include "catalog/row_reader.h"
#include "core/text.h"

namespace lochan {
namespace {

Statement DeletionOf(const FolderIndex& index) {
  const auto [table, column, kind] = index.subject();
  return {
      "DELETE FROM @lochan_v1_folder_indexes WHERE table_id = ? AND column_id = ? AND index_kind = "
      "?",
      {table, column, ToString(kind)}};
}

}  // namespace

int64_t IdOfText(std::string_view text) {
  constexpr size_t kDigits = 15;
  const std::string hash = Sha256Of(text);
  int64_t id = 0;
  std::from_chars(hash.data(), hash.data() + kDigits, id, 16);
  return id;
}

FieldId FolderIndex::IdOfColumn(std::string_view name) { return {IdOfText(FoldCase(name))}; }

IndexSubject FolderIndex::subject() const {
  return {{-1 - IdOfText(folder)}, IdOfColumn(column), kind};
}

std::vector<FolderIndex> LoadFolderIndexes(ConnectionPool& pool, const Patience& patience) try {
  Session session(pool, Session::Mode::kRead, patience);
  std::vector<FolderIndex> indexes;
  if (!HasOwnTable(session, OwnTable::kFolderIndexes)) return indexes;
  const auto results =
      session.Finish({{"SELECT folder, column_name, column_type, index_kind, is_exact FROM "
                       "@lochan_v1_folder_indexes ORDER BY 1, 2, 4"}});
  for (const Cells& cells : results[0]) {
    RowReader row(cells, "lochan_v1_folder_indexes");
    indexes.push_back({row.Text(), row.Text(), ParseType(row.Text()), ParseIndexKind(row.Text()),
                       row.Integer() != 0});
  }
  return indexes;
} catch (const DriverError& error) {
  if (error.fault() != Fault::kDenied) throw;
  return {};
}

void StoreFolderIndex(ConnectionPool& pool, const FolderIndex& index, const Patience& patience) {
  const IndexSubject subject = index.subject();
  ProvideOwnTable(pool, OwnTable::kFolderIndexes, patience);
  WriteRepeatably(pool, patience, "The new index", [&](Session& session) {
    session.Finish({DeletionOf(index),
                    {"INSERT INTO @lochan_v1_folder_indexes VALUES (?, ?, ?, ?, ?, ?, ?)",
                     {subject.table, subject.column, ToString(index.kind), index.folder,
                      index.column, ToString(index.type), index.is_exact}}});
  });
}

void DeleteFolderIndex(ConnectionPool& pool, const FolderIndex& index, const Patience& patience) {
  WriteRepeatably(pool, patience, "The dropping of the index",
                  [&](Session& session) { session.Finish({DeletionOf(index)}); });
}

}  // namespace lochan
