#include "core/paths.h"

#include <zlib.h>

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

std::string_view FileNameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string FolderOfFile(std::string_view path) {
  return std::string(path.substr(0, path.rfind('/') + 1));
}

bool IsLakeFileName(std::string_view name) {
  constexpr std::string_view kStart = "ducklake-";
  constexpr std::string_view kUuid = "00000000-0000-0000-0000-000000000000";
  constexpr size_t kLongestEnding = 32;
  if (!name.starts_with(kStart) || name.size() > kStart.size() + kUuid.size() + kLongestEnding)
    return false;
  return std::ranges::equal(name.substr(kStart.size(), kUuid.size()), kUuid, [](char c, char form) {
    return form == '-' ? c == '-' : (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
  });
}

std::string PartitionFoldersOf(std::string_view path) {
  std::string folders;
  for (size_t slash = 0; (slash = path.find('/')) != std::string_view::npos;
       path.remove_prefix(slash + 1)) {
    if (path.find('=') < slash) folders += path.substr(0, slash + 1);
  }
  return folders;
}

StoredPath Portable(const StoredPath& path) {
  const bool climbs = std::format("/{}/", path.text).find("/../") != std::string::npos;
  if (path.is_relative && !climbs) return path;
  const std::string_view name = FileNameOf(path.text);
  const std::string_view folder(path.text.data(), path.text.size() - name.size());
  const auto hash = crc32_z(0, reinterpret_cast<const Bytef*>(folder.data()), folder.size());
  return {std::format("outside-{:08x}/{}{}", hash, PartitionFoldersOf(folder),
                      name == ".." ? "" : name)};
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
