#include "catalog/own/borrowed_folders.h"

#include <algorithm>

#include "catalog/own/tables.h"
#include "catalog/row_reader.h"

namespace lochan {

std::vector<std::string> LoadBorrowedFolders(ConnectionPool& pool, const Patience& patience) {
  Session session(pool, Session::Mode::kRead, patience);
  std::vector<std::string> folders;
  if (!HasOwnTable(session, OwnTable::kBorrowedFolders)) return folders;
  const auto results = session.Finish({{"SELECT folder FROM @lochan_v1_borrowed_folders"}});
  for (const Cells& cells : results[0])
    folders.push_back(RowReader(cells, "lochan_v1_borrowed_folders").Text());
  return folders;
}

void RecordBorrowedFolder(ConnectionPool& pool, const std::string& folder,
                          const Patience& patience) {
  if (std::ranges::count(LoadBorrowedFolders(pool, patience), folder) > 0) return;
  ProvideOwnTable(pool, OwnTable::kBorrowedFolders, patience);
  WriteRepeatably(pool, patience, "The record of the folder", [&](Session& session) {
    session.Finish({{"INSERT INTO @lochan_v1_borrowed_folders VALUES (?)", {folder}}});
  });
}

}  // namespace lochan
