#include "engine/upkeep/cleanup.h"

#include "catalog/own/borrowed_folders.h"
#include "catalog/upkeep/named_files.h"
#include "core/other_lakes.h"
#include "engine/attach/transaction_manager.h"
#include "engine/errors.h"
#include "engine/files/whole_files.h"
#include "engine/settings.h"
#include "engine/upkeep/path_set.h"

namespace lochan::engine {
namespace {

bool IsOlder(FileSystem& files, const OpenFileInfo& file, Instant limit) {
  const auto handle =
      files.OpenFile(file, FileFlags::FILE_FLAGS_READ | FileFlags::FILE_FLAGS_NULL_IF_NOT_EXISTS);
  return handle &&
         Instant(std::chrono::microseconds(files.GetLastModifiedTime(*handle).value)) < limit;
}

PathSet FilesInUse(FileSystem& files, const NamedFiles& named) {
  PathSet in_use(files);
  for (const std::string& path : named.in_use) in_use.Add(path);
  for (const std::string& path : named.unplaced) in_use.AddAnywhere(path);
  return in_use;
}

void KeepUnnamed(FileSystem& files, const NamedFiles& named, std::vector<OpenFileInfo>& listed) {
  PathSet known = FilesInUse(files, named);
  for (const ScheduledFile& file : named.scheduled) known.Add(file.path);
  std::erase_if(listed, [&](const OpenFileInfo& file) { return known.MayContain(file.path); });
}

void SpareOtherLakes(const LakeFolders& own, std::vector<OpenFileInfo>& orphans) {
  std::vector<std::string> paths;
  std::ranges::transform(orphans, std::back_inserter(paths), &OpenFileInfo::path);
  for (const std::string& folder : FoldersOfOtherLakes(own, paths))
    std::erase_if(orphans, [&](const OpenFileInfo& file) { return file.path.starts_with(folder); });
}

// Another writer's cleanup leaves the checksums of the files that it removes.
void ForgetUnnamed(Lake& lake, std::vector<std::string> noted, const NamedFiles& named,
                   const Patience& patience) {
  std::unordered_set<std::string_view> names;
  for (const std::string& path : named.in_use) names.insert(FileNameOf(path));
  for (const std::string& path : named.unplaced) names.insert(FileNameOf(path));
  std::erase_if(noted, [&](const std::string& name) { return names.contains(name); });
  Unschedule(lake, {}, noted, patience);
}

std::vector<OpenFileInfo> FindOrphans(LakeTransaction& transaction, const CleanupScope& scope) {
  Lake& lake = transaction.catalog().lake();
  FileSystem& files = FileSystem::GetFileSystem(transaction.client());
  const Patience patience = PatienceOf(transaction.client());
  // In this order, a listed file that this attachment is ever to commit is either open or named.
  std::vector<OpenFileInfo> orphans = ListLakeFiles(files, lake.data_path());
  PathSet open(files);
  for (const std::string& path :
       transaction.manager.Cast<LakeTransactionManager>().PathsOfOpenTransactions())
    open.Add(path);
  std::vector<std::string> noted =
      scope.dry_run ? std::vector<std::string>() : LoadLedgerNames(lake.pool(), patience);
  const NamedFiles named = LoadNamedFiles(lake, patience);
  ForgetUnnamed(lake, std::move(noted), named, patience);

  std::erase_if(orphans, [&](const OpenFileInfo& file) { return open.MayContain(file.path); });
  KeepUnnamed(files, named, orphans);
  SpareOtherLakes({lake.data_path(), named.schema_folders, named.table_folders}, orphans);
  const auto is_borrowed = BorrowedFiles(transaction);
  std::erase_if(orphans, [&](const OpenFileInfo& file) {
    if (transaction.client().interrupted) throw InterruptException();
    return is_borrowed(file.path) || (scope.includes && !scope.includes(file.path)) ||
           (scope.older_than && !IsOlder(files, file, *scope.older_than));
  });
  return orphans;
}

}  // namespace

std::function<bool(const std::string&)> BorrowedFiles(LakeTransaction& transaction) {
  ClientContext& context = transaction.client();
  return [&database = *context.db,
          folders = LoadBorrowedFolders(transaction.catalog().lake().pool(), PatienceOf(context))](
             const std::string& path) {
    if (folders.empty()) return false;
    const std::string place = LocateFolder(database, FolderOfFile(path));
    return std::ranges::any_of(folders, [&](const std::string& folder) {
      return place.starts_with(folder) || path.starts_with(folder);
    });
  };
}

std::vector<std::string> RemoveOldFiles(LakeTransaction& transaction, const CleanupScope& scope) {
  Lake& lake = transaction.catalog().lake();
  FileSystem& files = FileSystem::GetFileSystem(transaction.client());
  const Patience patience = PatienceOf(transaction.client());
  NamedFiles named = LoadNamedFiles(lake, patience);
  std::erase_if(named.scheduled, [&](const ScheduledFile& file) {
    return (scope.older_than && file.since >= *scope.older_than) ||
           (scope.includes && !scope.includes(file.path));
  });
  if (named.scheduled.empty()) return {};
  const Home::Rights rights =
      scope.dry_run ? Home::Rights() : lake.home().RequireOwnership(patience);
  const PathSet in_use = FilesInUse(files, named);
  const auto is_borrowed = BorrowedFiles(transaction);

  std::vector<std::string> removed;
  std::vector<std::string> removed_names;
  std::vector<FileId> done;
  std::vector<std::string> failures;
  for (const ScheduledFile& file : named.scheduled) {
    if (transaction.client().interrupted) throw InterruptException();
    try {
      if (!in_use.MayContain(file.path) && rights.Cover(file.path) && !is_borrowed(file.path)) {
        if (!scope.dry_run) RemoveIfThere(files, file.path);
        removed.push_back(file.path);
        removed_names.emplace_back(FileNameOf(file.path));
      }
      done.push_back(file.id);
    } catch (const Exception& error) {
      failures.push_back(MessageOf(error));
    }
  }
  if (!scope.dry_run) Unschedule(lake, done, removed_names, patience);
  if (failures.empty()) return removed;
  Fail(ErrorKind::kUnavailable,
       "{} files could not be removed, and stay scheduled; {} others were. The first: {}",
       failures.size(), removed.size(), failures[0]);
}

std::vector<std::string> RemoveOrphanedFiles(LakeTransaction& transaction,
                                             const CleanupScope& scope) {
  Lake& lake = transaction.catalog().lake();
  FileSystem& files = FileSystem::GetFileSystem(transaction.client());
  const Patience patience = PatienceOf(transaction.client());
  std::vector<OpenFileInfo> orphans = FindOrphans(transaction, scope);
  if (!orphans.empty() && !scope.dry_run) {
    PathSet catalog(files);
    catalog.Add(lake.home().RequireOwnership(patience).catalog_file);
    std::erase_if(orphans, [&](const OpenFileInfo& file) { return catalog.MayContain(file.path); });
    // Another process may have committed one since we looked, but from here on none of ours can.
    std::vector<std::string> names;
    for (const OpenFileInfo& file : orphans) {
      if (IsLakeFileName(FileNameOf(file.path))) names.emplace_back(FileNameOf(file.path));
    }
    Condemn(lake.pool(), names, patience);
    KeepUnnamed(files, LoadNamedFiles(lake, patience), orphans);
  }
  std::vector<std::string> removed;
  for (const OpenFileInfo& file : orphans) {
    if (transaction.client().interrupted) throw InterruptException();
    if (!scope.dry_run) RemoveIfThere(files, file.path);
    removed.push_back(file.path);
  }
  return removed;
}

}  // namespace lochan::engine
