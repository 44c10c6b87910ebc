#include "core/paths.h"

#include <algorithm>
#include <format>

namespace lochan {

std::string StoredPath::Under(std::string_view folder) const {
  return is_relative ? std::string(folder) + text : text;
}

StoredPath RelativeTo(std::string_view folder, std::string_view path) {
  if (!path.starts_with(folder)) return {std::string(path), false};
  return {std::string(path.substr(folder.size())), true};
}

std::string AsFolder(std::string_view path) {
  return std::string(path) + (path.empty() || path.ends_with('/') ? "" : "/");
}

StoredPath FolderFor(std::string_view name, std::string_view uuid) {
  constexpr size_t kLongestFolderName = 255;
  const bool safe =
      !name.empty() && name.size() <= kLongestFolderName && std::ranges::all_of(name, [](char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
               c == '_' || c == '-';
      });
  return {AsFolder(safe ? name : uuid)};
}

StoredPath DataFilePath(std::string_view uuid) {
  return {std::format("ducklake-{}.parquet", uuid)};
}

StoredPath DeleteFilePath(std::string_view uuid) {
  return {std::format("ducklake-{}-delete.parquet", uuid)};
}

}  // namespace lochan
