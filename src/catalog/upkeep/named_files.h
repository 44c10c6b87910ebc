#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "catalog/lake.h"

// The files that a catalog names, in any snapshot. Paths here are whole.
namespace lochan {

struct ScheduledFile {
  FileId id;
  std::string path;
  Instant since;
};

struct NamedFiles {
  std::vector<std::string> in_use;
  std::vector<std::string> unplaced;  // In use, but with no row left to say in which folder.
  std::set<std::string> schema_folders;
  std::set<std::string> table_folders;
  std::vector<ScheduledFile> scheduled;  // For deletion.
};

NamedFiles LoadNamedFiles(Lake& lake, const Patience& patience);

// The data files, of any table and snapshot or scheduled for deletion, whose stored paths have a
// folder of that name. Each is given from that folder on.
std::unordered_set<std::string> LoadFilesUnder(ConnectionPool& pool, std::string_view folder,
                                               const Patience& patience);

// Call it once the files are gone.
void Unschedule(Lake& lake, std::span<const FileId> files,
                std::span<const std::string> removed_names, const Patience& patience);

// The folder of every table that the catalog still has a row for.
Statement SelectTableFolders();
std::map<ObjectId, std::string> ReadTableFolders(const Rows& rows, std::string_view data_path);
// The path in a row that starts with `table_id, path, path_is_relative`.
std::string PathOfFileRow(const Cells& cells, const std::map<ObjectId, std::string>& folders);

}  // namespace lochan
