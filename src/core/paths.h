#pragma once

#include <string>
#include <string_view>

namespace lochan {

// A path as the catalog holds it. A relative one hangs from its owner's folder: a file from its
// table's, a table from its schema's, a schema from the lake's data path.
struct StoredPath {
  std::string text;
  bool is_relative = true;

  std::string Under(std::string_view folder) const;
  bool operator==(const StoredPath&) const = default;
};

// `path` relative to `folder` if it lies within it, and as it is otherwise.
StoredPath RelativeTo(std::string_view folder, std::string_view path);

std::string AsFolder(std::string_view path);

std::string_view FileNameOf(std::string_view path);
// All that comes before that.
std::string FolderOfFile(std::string_view path);
// Whether a DuckLake writer gave the file its name, which no other file then has.
bool IsLakeFileName(std::string_view name);

// Where a copy of the lake keeps what lies at `path`: the same place, if that is within its owner's
// folder, and else one there that has the same name and `key=value` folders.
StoredPath Portable(const StoredPath& path);
// Those of a file's path, each with its slash.
std::string PartitionFoldersOf(std::string_view path);

// The folder of a new schema or table: its name if that is safe in any store, and else its UUID.
StoredPath FolderFor(std::string_view name, std::string_view uuid);

StoredPath DataFilePath(std::string_view uuid);
StoredPath DeleteFilePath(std::string_view uuid);

}  // namespace lochan
