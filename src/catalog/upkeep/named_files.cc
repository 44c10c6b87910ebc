#include "catalog/upkeep/named_files.h"

#include "catalog/for_ids.h"
#include "catalog/row_reader.h"

namespace lochan {

Statement SelectTableFolders() {
  return {
      "SELECT t.table_id, s.path, s.path_is_relative, t.path, t.path_is_relative FROM "
      "@ducklake_table t "
      "JOIN @ducklake_schema s ON s.schema_id = t.schema_id ORDER BY t.begin_snapshot"};
}

std::map<ObjectId, std::string> ReadTableFolders(const Rows& rows, std::string_view data_path) {
  std::map<ObjectId, std::string> folders;
  for (const Cells& cells : rows) {
    RowReader row(cells, "ducklake_table");
    const auto id = row.Get<ObjectId>();
    const std::string schema = AsFolder(row.Path().Under(data_path));
    folders[id] = AsFolder(row.Path().Under(schema));
  }
  return folders;
}

std::string PathOfFileRow(const Cells& cells, const std::map<ObjectId, std::string>& folders) {
  RowReader row(cells, "ducklake_data_file or ducklake_delete_file");
  const auto folder = folders.find(row.Get<ObjectId>());
  const StoredPath path = row.Path();
  // A file whose table is gone cannot be read, and where it lies cannot be told.
  if (folder == folders.end()) return path.is_relative ? "" : path.text;
  return path.Under(folder->second);
}

NamedFiles LoadNamedFiles(Lake& lake, const Patience& patience) {
  const auto results =
      Session(lake.pool(), Session::Mode::kRead, patience)
          .Finish({SelectTableFolders(),
                   {"SELECT table_id, path, path_is_relative FROM @ducklake_data_file UNION ALL "
                    "SELECT table_id, path, path_is_relative FROM @ducklake_delete_file"},
                   {"SELECT data_file_id, path, path_is_relative, schedule_start FROM "
                    "@ducklake_files_scheduled_for_deletion ORDER BY data_file_id"},
                   {"SELECT path, path_is_relative FROM @ducklake_schema"}});
  const auto folders = ReadTableFolders(results[0], lake.data_path());
  NamedFiles files;
  for (const auto& [table, folder] : folders) files.table_folders.insert(folder);
  for (const Cells& cells : results[3]) {
    files.schema_folders.insert(
        AsFolder(RowReader(cells, "ducklake_schema").Path().Under(lake.data_path())));
  }
  for (const Cells& cells : results[1]) {
    if (std::string path = PathOfFileRow(cells, folders); !path.empty()) {
      files.in_use.push_back(std::move(path));
    } else if (cells[1].text() != nullptr) {
      files.unplaced.push_back(*cells[1].text());
    }
  }
  for (const Cells& cells : results[2]) {
    RowReader row(cells, "ducklake_files_scheduled_for_deletion");
    files.scheduled.push_back({row.Get<FileId>(), row.Path().Under(lake.data_path()), row.Time()});
  }
  return files;
}

std::unordered_set<std::string> LoadFilesUnder(ConnectionPool& pool, std::string_view folder,
                                               const Patience& patience) {
  const std::string pattern = std::format("%{}%", folder);
  std::unordered_set<std::string> names;
  for (const Rows& rows :
       Session(pool, Session::Mode::kRead, patience)
           .Finish({{"SELECT path FROM @ducklake_data_file WHERE path LIKE ?", {pattern}},
                    {"SELECT path FROM @ducklake_files_scheduled_for_deletion "
                     "WHERE path LIKE ?",
                     {pattern}}})) {
    for (const Cells& cells : rows) {
      const std::string path = RowReader(cells, "ducklake_data_file").Text();
      for (size_t at = path.find(folder); at != std::string::npos; at = path.find(folder, at + 1))
        names.insert(path.substr(at));
    }
  }
  return names;
}

void Unschedule(Lake& lake, std::span<const FileId> files,
                std::span<const std::string> removed_names, const Patience& patience) {
  if (files.empty() && removed_names.empty()) return;
  Session session(lake.pool(), Session::Mode::kWrite, patience);
  Statements statements = ForgetChecksums(session, removed_names);
  std::ranges::move(
      ForIds("DELETE FROM @ducklake_files_scheduled_for_deletion WHERE data_file_id", files),
      std::back_inserter(statements));
  session.Finish(std::move(statements));
}

}  // namespace lochan
