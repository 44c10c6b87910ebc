#include "engine/iceberg/commit/file_changes.h"

#include <filesystem>

#include "core/conflicts.h"
#include "core/text.h"
#include "engine/iceberg/files.h"
#include "formats/iceberg/live_files.h"
#include "formats/iceberg/locations.h"

namespace lochan::engine {
namespace {

int64_t TotalIn(const iceberg::TableSnapshot* snapshot, const char* key) {
  return snapshot == nullptr ? 0 : ParseInteger(snapshot->summary.at(key)).value_or(0);
}

class ChangeReader {
 public:
  ChangeReader(ClientContext& context, const Publication& base) : context_(context), base_(base) {}

  void Read(const iceberg::TableSnapshot& snapshot) {
    list_ = ReadIcebergFile(context_, Locate(snapshot.manifest_list), [](std::string_view bytes) {
      return iceberg::ReadManifestList(bytes);
    });
    std::set<std::string_view> paths;
    std::vector<iceberg::ManifestEntry> added;
    for (const iceberg::ManifestFile& file : list_) {
      if (!paths.insert(file.path).second)
        Fail(ErrorKind::kInvalid, "The commit lists the manifest \"{}\" twice", file.path);
      if (file.snapshot_id != snapshot.id) continue;
      const auto parse = [&](std::string_view bytes) { return iceberg::ReadManifest(bytes, file); };
      for (iceberg::ManifestEntry& entry :
           ReadIcebergFile(context_, Locate(file.path), parse).entries) {
        entry.path = iceberg::PathOfLocation(entry.path);
        if (entry.status == iceberg::ManifestEntry::Status::kDeleted) Remove(entry);
        if (entry.status == iceberg::ManifestEntry::Status::kAdded &&
            entry.snapshot_id == snapshot.id)
          added.push_back(std::move(entry));
      }
    }
    for (iceberg::ManifestEntry& entry : added) {
      iceberg::RequireReadable(entry);
      if (!places_.emplace(entry.path, changes_.added.size()).second)
        Fail(ErrorKind::kInvalid, "The commit adds \"{}\" twice", entry.path);
      changes_.added.push_back(std::move(entry));
    }
  }

  FileChanges Finish(const iceberg::Updated& commit) && {
    std::erase_if(changes_.added, [](const auto& entry) { return entry.path.empty(); });
    const auto appends = [](const auto& snapshot) { return snapshot.operation() == "append"; };
    // An append is right whichever files it was put beside.
    if (!commit.keeps_rows || !std::ranges::all_of(commit.added, appends))
      CheckTotals(commit.keeps_rows ? base_.metadata.FindSnapshot(base_.metadata.snapshot_id)
                                    : nullptr);
    return std::move(changes_);
  }

 private:
  std::string Locate(const std::string& location) const {
    return PathWithin(context_, base_.folders.metadata(), location);
  }

  void Remove(const iceberg::ManifestEntry& entry) {
    if (const auto own = places_.extract(entry.path))
      return changes_.added[own.mapped()].path.clear();
    const bool is_data = entry.content == iceberg::ManifestEntry::Content::kData;
    (is_data ? changes_.removed_data : changes_.removed_deletes).insert(entry.path);
  }

  void CheckTotals(const iceberg::TableSnapshot* parent) const {
    int64_t data = TotalIn(parent, "total-data-files") - std::ssize(changes_.removed_data);
    int64_t deletes = TotalIn(parent, "total-delete-files") - std::ssize(changes_.removed_deletes);
    for (const iceberg::ManifestEntry& entry : changes_.added)
      ++(entry.content == iceberg::ManifestEntry::Content::kData ? data : deletes);
    for (const iceberg::ManifestFile& file : list_)
      (file.has_deletes ? deletes : data) -= file.live_files();
    if (data != 0 || deletes != 0)
      ThrowConflict("the commit's manifests list other files than the table has now");
  }

  ClientContext& context_;
  const Publication& base_;
  FileChanges changes_;
  std::map<std::string, size_t> places_;  // Among those that it adds.
  std::vector<iceberg::ManifestFile> list_;
};

}  // namespace

std::string PathWithin(ClientContext& context, const std::string& folder,
                       const std::string& location) {
  std::string path = iceberg::PathOfLocation(location);
  const std::string rest = "/" + path.substr(std::min(folder.size(), path.size())) + "/";
  // What follows a question mark in a URL could name another endpoint.
  bool is_within = path.starts_with(folder) &&
                   rest.find_first_of(std::string_view("?\0", 2)) == std::string::npos;
  for (const char* step : {"/../", "/./", "//"}) is_within &= rest.find(step) == std::string::npos;
  if (is_within && IsLocalPath(path)) {
    std::error_code ignored;
    is_within = LocateFolder(*context.db, path) == path + "/" &&
                (std::filesystem::is_regular_file(path, ignored) ||
                 !std::filesystem::exists(path, ignored));
  }
  if (is_within) return path;
  Fail(ErrorKind::kInvalid,
       "The commit names \"{}\", and such a file must lie in \"{}\". To take in files from "
       "elsewhere, call ducklake_add_data_files in the lake",
       Excerpt(location, 500), folder);
}

FileChanges ReadFileChanges(ClientContext& context, const Publication& base,
                            const iceberg::Updated& commit) {
  ChangeReader reader(context, base);
  for (const iceberg::TableSnapshot& snapshot : commit.added) reader.Read(snapshot);
  return std::move(reader).Finish(commit);
}

}  // namespace lochan::engine
