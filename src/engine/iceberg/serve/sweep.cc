#include "engine/iceberg/serve/sweep.h"

#include <unistd.h>

#include "catalog/read/survivors.h"
#include "core/text.h"
#include "engine/errors.h"
#include "engine/files/whole_files.h"
#include "engine/iceberg/serve/derived_folder.h"
#include "engine/settings.h"
#include "formats/digest.h"
#include "formats/iceberg/locations.h"
#include "formats/iceberg/manifest.h"

namespace lochan::engine {
namespace {

// A root is a metadata file, or one of these: the same without the snapshots that were found
// expired. What they alone need thus gets as much grace as the lake's own files.
constexpr std::string_view kPrunedEnding = ".pruned.json";

struct FoundFolder {
  std::shared_ptr<const Table> table;  // Null if the lake has none with its UUID now.
  std::vector<OpenFileInfo> files;
};

// By the tables' locations. `home` is a schema's folder, or else the data path.
void FindFolders(LakeTransaction& transaction, const std::string& home, bool is_schema,
                 std::map<std::string, FoundFolder>& folders) {
  constexpr size_t kUuidBytes = 36;
  FileSystem& files = FileSystem::GetFileSystem(transaction.client());
  for (OpenFileInfo& file : ListAllFiles(files, is_schema ? home + kDerivedFolder : home)) {
    const std::string folder = FolderOfFile(file.path);
    std::string_view rest = std::string_view(folder).substr(home.size());
    if (!is_schema) rest.remove_prefix(rest.find('/') + 1);
    const size_t end = std::strlen(kDerivedFolder) + kUuidBytes;
    if (!rest.starts_with(kDerivedFolder) || rest.size() <= end || rest[end] != '/') continue;
    const std::string_view last = rest.substr(end + 1);
    if ((last == formats::iceberg::kMetadataFolder || last == kDerivedRowsFolder) &&
        !file.path.ends_with(".parquet"))
      folders[folder.substr(0, folder.size() - last.size())].files.push_back(std::move(file));
  }
}

std::map<std::string, FoundFolder> FindAllFolders(LakeTransaction& transaction, bool is_thorough) {
  Lake& lake = transaction.catalog().lake();
  ClientContext& context = transaction.client();
  const auto definitions =
      lake.GetDefinitions(lake.ReadPresent(PatienceOf(context)).snapshot, PatienceOf(context));
  const std::string data_path = LocateFolder(*context.db, lake.data_path());
  std::map<std::string, FoundFolder> folders;
  std::set<std::string> homes;
  for (const auto& [id, schema] : definitions->schemas())
    homes.insert(LocateFolder(*context.db, schema->path.Under(lake.data_path())));
  if (is_thorough) FindFolders(transaction, data_path, /*is_schema=*/false, folders);
  std::erase_if(folders, [&](const auto& entry) {
    return homes.contains(entry.first.substr(0, entry.first.rfind(kDerivedFolder)));
  });
  for (const std::string& home : homes) FindFolders(transaction, home, /*is_schema=*/true, folders);
  std::map<std::string_view, FoundFolder*> by_uuid;
  for (auto& [path, folder] : folders) {
    const std::string_view own =
        std::string_view(path).substr(path.rfind(kDerivedFolder) + std::strlen(kDerivedFolder));
    by_uuid[own.substr(0, own.find('/'))] = &folder;
  }
  for (const auto& [id, table] : definitions->tables()) {
    if (const auto found = by_uuid.find(table->uuid); found != by_uuid.end())
      found->second->table = table;
  }
  return folders;
}

bool IsRoot(std::string_view name) {
  return formats::iceberg::IsMetadataFile(name) || name.ends_with(kPrunedEnding);
}

class FolderSweep {
 public:
  FolderSweep(LakeTransaction& transaction, const CleanupScope& scope, const std::string& path,
              const FoundFolder& folder)
      : context_(transaction.client()),
        lake_(transaction.catalog().lake()),
        scope_(scope),
        folder_(folder),
        derived_(context_, lake_.environment(), path) {
    for (const OpenFileInfo& file : folder.files) {
      const std::string name(FileNameOf(file.path));
      const auto facts = IsRoot(name) ? LookAtFile(context_, file) : std::nullopt;
      if (facts) roots_.emplace(facts->modified_at, name);
    }
  }

  // Roots come first.
  std::vector<std::string> FindUnneeded(bool is_thorough) {
    const Instant limit = scope_.older_than.value_or(Instant::max());
    const bool was_pruned = Prune();
    // The root that was the newest at the limit. What came after that stays.
    const auto young = roots_.lower_bound({limit, ""});
    Instant cutoff = limit;
    if (!roots_.empty()) {
      if (young == roots_.begin()) return {};
      const auto old = std::prev(young);
      if (old == roots_.begin() && folder_.table && !was_pruned && !is_thorough) return {};
      if (young != roots_.end()) cutoff = old->first + std::chrono::microseconds(1);
      // A dropped table's last root goes too.
      if (folder_.table || young != roots_.end()) Mark(old->second);
      if (young != roots_.end()) Mark(roots_.rbegin()->second);
    }
    std::vector<std::string> unneeded;
    for (const OpenFileInfo& file : folder_.files) {
      if (needed_.contains(std::string(FileNameOf(file.path)))) continue;
      const auto facts = LookAtFile(context_, file);
      if (facts && facts->modified_at < cutoff) unneeded.push_back(file.path);
    }
    std::ranges::stable_partition(unneeded, IsRoot);
    return unneeded;
  }

 private:
  // What is missing or damaged needs nothing. The server makes it again once it is removed.
  template <typename Parse>
  auto ReadOrNone(const std::string& name, const Parse& parse) -> decltype(parse("")) try {
    const auto bytes = name == pruned_name_ ? pruned_text_ : derived_.Read(name);
    if (!bytes) return {};
    auto parsed = parse(*bytes);
    needed_.insert(name);
    return parsed;
  } catch (const Error&) {
    return {};
  }

  bool Prune() {
    if (roots_.empty()) return false;
    auto metadata = ReadOrNone(roots_.rbegin()->second, formats::iceberg::ParseMetadata);
    needed_.clear();
    const auto lake_id = [](const formats::iceberg::TableSnapshot& snapshot) {
      const auto found = snapshot.summary.find(formats::iceberg::kLakeSnapshotKey);
      return SnapshotId{found == snapshot.summary.end() ? -1
                                                        : ParseInteger(found->second).value_or(-1)};
    };
    std::set<SnapshotId> left;
    for (const auto& snapshot : metadata.snapshots) left.insert(lake_id(snapshot));
    if (!folder_.table) left.clear();
    left = KeepUnexpired(lake_.pool(), left, PatienceOf(context_));
    const auto has_expired = [&](const auto& snapshot) {
      return !left.contains(lake_id(snapshot));
    };
    if (std::erase_if(metadata.snapshots, has_expired) == 0) return false;
    metadata.snapshot_id.reset();
    pruned_text_ = formats::iceberg::TextOfMetadata(metadata);
    pruned_name_ = NewUuid(lake_.environment()) + std::string(kPrunedEnding);
    if (!scope_.dry_run && (folder_.table || scope_.older_than))
      derived_.Write(pruned_name_, *pruned_text_);
    roots_.emplace(
        std::max(lake_.environment().Now(), roots_.rbegin()->first + std::chrono::microseconds(1)),
        pruned_name_);
    return true;
  }

  void Mark(const std::string& root) {
    const auto name_of = [](const std::string& path) { return std::string(FileNameOf(path)); };
    const auto read_list = [](std::string_view bytes) {
      return formats::iceberg::ReadManifestList(bytes);
    };
    const auto read_manifest = [](std::string_view bytes) {
      return formats::iceberg::ReadManifest(bytes, {});
    };
    for (const auto& snapshot : ReadOrNone(root, formats::iceberg::ParseMetadata).snapshots) {
      if (needed_.contains(name_of(snapshot.manifest_list))) continue;
      for (const auto& file : ReadOrNone(name_of(snapshot.manifest_list), read_list)) {
        if (context_.interrupted) throw InterruptException();
        if (needed_.contains(name_of(file.path))) continue;
        for (const auto& entry : ReadOrNone(name_of(file.path), read_manifest).entries) {
          if (entry.status != formats::iceberg::ManifestEntry::Status::kDeleted &&
              SourceKeyIn(FileNameOf(entry.path)))
            needed_.insert(name_of(entry.path));
        }
      }
    }
  }

  ClientContext& context_;
  Lake& lake_;
  const CleanupScope& scope_;
  const FoundFolder& folder_;
  DerivedFolder derived_;
  std::set<std::pair<Instant, std::string>> roots_;
  std::string pruned_name_;
  std::optional<std::string> pruned_text_;
  std::unordered_set<std::string> needed_;
};

void RemoveDerived(LakeTransaction& transaction, const std::vector<std::string>& paths) {
  if (paths.empty()) return;
  ClientContext& context = transaction.client();
  transaction.catalog().lake().home().RequireOwnership(PatienceOf(context));
  std::set<std::string> folders;
  for (const std::string& path : paths) {
    if (context.interrupted) throw InterruptException();
    RemoveIfThere(FileSystem::GetFileSystem(context), path);
    if (IsLocalPath(path)) folders.insert(FolderOfFile(path));
  }
  for (const std::string& folder : folders) {
    if (rmdir(folder.c_str()) == 0)
      rmdir(FolderOfFile(folder.substr(0, folder.size() - 1)).c_str());
  }
}

}  // namespace

std::vector<std::string> SweepDerivedFiles(LakeTransaction& transaction, const CleanupScope& scope,
                                           bool is_thorough) {
  std::vector<std::string> paths;
  for (const auto& [path, folder] : FindAllFolders(transaction, is_thorough)) {
    std::ranges::move(FolderSweep(transaction, scope, path, folder).FindUnneeded(is_thorough),
                      std::back_inserter(paths));
  }
  if (!scope.dry_run) RemoveDerived(transaction, paths);
  return paths;
}

std::vector<std::string> WipeDerivedFiles(LakeTransaction& transaction, bool dry_run,
                                          const std::function<bool(const Table&)>& is_chosen) {
  std::vector<std::string> paths;
  for (const auto& [path, folder] : FindAllFolders(transaction, /*is_thorough=*/true)) {
    if (folder.table && !is_chosen(*folder.table)) continue;
    std::ranges::transform(folder.files, std::back_inserter(paths), &OpenFileInfo::path);
  }
  std::ranges::stable_partition(paths, IsRoot);
  if (!dry_run) RemoveDerived(transaction, paths);
  return paths;
}

}  // namespace lochan::engine
