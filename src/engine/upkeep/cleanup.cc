#include "engine/upkeep/cleanup.h"

#include <filesystem>

#include "catalog/upkeep/named_files.h"
#include "engine/attach/transaction_manager.h"
#include "engine/errors.h"
#include "engine/settings.h"

namespace lochan::engine {
namespace {

// One file may be spelled in many ways, but they all end in the same name.
class PathSet {
 public:
  explicit PathSet(FileSystem& files) : files_(files) {}

  void Add(const std::string& path) { by_name_.emplace(NameOf(path), path); }

  // Errs towards true.
  bool MayContain(const std::string& path) const {
    const auto [first, last] = by_name_.equal_range(NameOf(path));
    return std::any_of(first, last, [&](const auto& entry) {
      return entry.second == path || MayBeSame(entry.second, path);
    });
  }

 private:
  static std::string NameOf(const std::string& path) { return path.substr(path.rfind('/') + 1); }

  bool MayBeSame(const std::string& left, const std::string& right) const {
    if (!IsLocalPath(left) || !IsLocalPath(right)) return true;
    std::error_code unknown;
    return std::filesystem::equivalent(files_.ExpandPath(left), files_.ExpandPath(right),
                                       unknown) ||
           unknown;
  }

  FileSystem& files_;
  std::unordered_multimap<std::string, std::string> by_name_;
};

void ListLocalFiles(FileSystem& files, const std::string& folder,
                    std::vector<OpenFileInfo>& found) {
  // Not a glob, since a folder's name may hold its special characters.
  files.ListFiles(folder, [&](const string& name, bool is_folder) {
    const std::string path = AsFolder(folder) + name;
    if (!is_folder) {
      found.emplace_back(path);
    } else if (!std::filesystem::is_symlink(files.ExpandPath(path))) {
      ListLocalFiles(files, path, found);
    }
  });
}

std::vector<OpenFileInfo> ListLakeFiles(FileSystem& files, const std::string& data_path) {
  std::vector<OpenFileInfo> found;
  if (IsLocalPath(data_path)) {
    ListLocalFiles(files, data_path, found);
  } else {
    for (OpenFileInfo& file : files.GlobFiles(data_path + "**", FileGlobOptions::ALLOW_EMPTY))
      found.push_back(std::move(file));
  }
  std::erase_if(found, [&](const OpenFileInfo& file) {
    return !file.path.starts_with(data_path) ||
           !(file.path.ends_with(".parquet") || file.path.ends_with(".puffin"));
  });
  std::ranges::sort(found, {}, &OpenFileInfo::path);
  return found;
}

bool IsOlder(FileSystem& files, const OpenFileInfo& file, Instant limit) {
  const auto handle =
      files.OpenFile(file, FileFlags::FILE_FLAGS_READ | FileFlags::FILE_FLAGS_NULL_IF_NOT_EXISTS);
  return handle &&
         Instant(std::chrono::microseconds(files.GetLastModifiedTime(*handle).value)) < limit;
}

}  // namespace

std::vector<std::string> RemoveOldFiles(LakeTransaction& transaction, const CleanupScope& scope) {
  Lake& lake = transaction.catalog().lake();
  FileSystem& files = FileSystem::GetFileSystem(transaction.client());
  const Patience patience = PatienceOf(transaction.client());
  const NamedFiles named = LoadNamedFiles(lake, patience);
  PathSet in_use(files);
  for (const std::string& path : named.in_use) in_use.Add(path);

  std::vector<std::string> removed;
  std::vector<FileId> done;
  std::vector<std::string> failures;
  for (const ScheduledFile& file : named.scheduled) {
    if (scope.older_than && file.since >= *scope.older_than) continue;
    if (transaction.client().interrupted) throw InterruptException();
    try {
      if (!in_use.MayContain(file.path)) {
        if (!scope.dry_run) files.TryRemoveFile(file.path);
        removed.push_back(file.path);
      }
      done.push_back(file.id);
    } catch (const Exception& error) {
      failures.push_back(MessageOf(error));
    }
  }
  if (!scope.dry_run) Unschedule(lake, done, patience);
  if (failures.empty()) return removed;
  Fail(ErrorKind::kUnavailable,
       "{} files could not be removed, and stay scheduled; {} others were. The first: {}",
       failures.size(), removed.size(), failures[0]);
}

std::vector<std::string> RemoveOrphanedFiles(LakeTransaction& transaction,
                                             const CleanupScope& scope) {
  Lake& lake = transaction.catalog().lake();
  FileSystem& files = FileSystem::GetFileSystem(transaction.client());
  // In this order, a listed file that is ever to be committed is either open or named.
  const std::vector<OpenFileInfo> listed = ListLakeFiles(files, lake.data_path());
  PathSet known(files);
  for (const std::string& path :
       transaction.manager.Cast<LakeTransactionManager>().PathsOfOpenTransactions())
    known.Add(path);
  const NamedFiles named = LoadNamedFiles(lake, PatienceOf(transaction.client()));
  for (const std::string& path : named.in_use) known.Add(path);
  for (const ScheduledFile& file : named.scheduled) known.Add(file.path);

  std::vector<std::string> removed;
  for (const OpenFileInfo& file : listed) {
    if (transaction.client().interrupted) throw InterruptException();
    if (known.MayContain(file.path) ||
        (scope.older_than && !IsOlder(files, file, *scope.older_than)))
      continue;
    if (!scope.dry_run) files.TryRemoveFile(file.path);
    removed.push_back(file.path);
  }
  return removed;
}

}  // namespace lochan::engine
