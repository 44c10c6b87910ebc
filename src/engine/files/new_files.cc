#include "engine/files/new_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "core/paths.h"
#include "engine/errors.h"

namespace lochan::engine {
namespace {

std::string ParentOf(const std::string& path) {
  return std::filesystem::path(path).parent_path().string();
}

// DuckDB's own Sync() would disable the whole database if it failed.
void SyncLocal(const std::string& path) {
  const int descriptor = open(path.empty() ? "." : path.c_str(), O_RDONLY | O_CLOEXEC);
  // Some file systems have no way to sync a folder, and say so with EINVAL.
  const int error = descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL) ? 0 : errno;
  if (descriptor >= 0) close(descriptor);
  if (error == 0) return;
  Fail(ErrorKind::kUnavailable,
       "Cannot make \"{}\" durable: {}. Check the disk, and run the statement again", path,
       std::generic_category().message(error));
}

}  // namespace

bool RemoveIfThere(FileSystem& files, const std::string& path) {
  try {
    return files.TryRemoveFile(path);
  } catch (const InternalException&) {
    // So httpfs reports an object that has gone since it looked, which would disable the database.
    if (IsLocalPath(path) || files.OpenFile(path, FileFlags::FILE_FLAGS_NULL_IF_NOT_EXISTS)) throw;
    return false;
  }
}

bool IsLocalPath(std::string_view path) {
  return path.starts_with("file://") || path.find("://") == std::string_view::npos;
}

std::string LocateFolder(DatabaseInstance& database, const std::string& folder) {
  if (!IsLocalPath(folder)) return AsFolder(folder);
  const std::string expanded = FileSystem::GetFileSystem(database).ExpandPath(folder);
  std::error_code ignored;
  const auto whole = std::filesystem::absolute(expanded.empty() ? "." : expanded, ignored);
  const auto direct = std::filesystem::weakly_canonical(whole, ignored);
  return AsFolder((direct.empty() ? whole : direct).string());
}

void NewFiles::MakeFolder(FileSystem& files, const std::string& folder) {
  if (folder.empty() || files.DirectoryExists(folder)) return;
  if (ParentOf(folder) != folder) MakeFolder(files, ParentOf(folder));
  files.CreateDirectory(folder);
  {
    const std::scoped_lock lock(mutex_);
    folders_.insert(files.ExpandPath(folder));
  }
  SyncLocal(ParentOf(files.ExpandPath(folder)));
}

void NewFiles::Create(FileSystem& files, const std::string& path,
                      const std::function<void()>& open) {
  {
    const std::scoped_lock lock(mutex_);
    paths_.insert(path);
    all_paths_.push_back(path);
  }
  // Another transaction's rollback may remove the empty folder just as we come to use it.
  constexpr int kAttempts = 3;
  for (int attempt = 1;; ++attempt) {
    try {
      if (IsLocalPath(path)) MakeFolder(files, ParentOf(path));
      return open();
    } catch (const IOException& error) {
      if (attempt < kAttempts && IsLocalPath(path)) continue;
      Fail(ErrorKind::kUnavailable,
           "Cannot write to the lake's data path: {}. Check the folder's permissions",
           MessageOf(error));
    }
  }
}

std::future<void> NewFiles::StartSync(FileSystem& files, const std::string& path) {
  if (!IsLocalPath(path)) return {};
  return std::async(std::launch::async, SyncLocal, files.ExpandPath(path));
}

void NewFiles::Sync(FileSystem& files, const std::string& path) {
  if (!IsLocalPath(path)) return;
  const std::string expanded = files.ExpandPath(path);
  SyncLocal(expanded);
  SyncLocal(ParentOf(expanded));
}

void NewFiles::CheckStillThere() {
  const std::scoped_lock lock(mutex_);
  for (const std::string& path : paths_) {
    if (!IsLocalPath(path) || FileSystem::GetFileSystem(database_).FileExists(path)) continue;
    Fail(ErrorKind::kConflict,
         "\"{}\" was removed while this transaction ran, perhaps as an orphan. Nothing was "
         "committed; run it again",
         path);
  }
}

std::vector<std::string> NewFiles::AllPaths() {
  const std::scoped_lock lock(mutex_);
  return all_paths_;
}

void NewFiles::ProvideFolder(const std::string& folder) noexcept {
  try {
    if (!IsLocalPath(folder)) return;
    FileSystem& files = FileSystem::GetFileSystem(database_);
    MakeFolder(files, ParentOf(folder));
    const std::string whole = files.ExpandPath(folder);
    std::erase_if(folders_,
                  [&](const std::string& made) { return whole.starts_with(AsFolder(made)); });
  } catch (const std::exception&) {  // The first write to it will say what is wrong.
  }
}

void NewFiles::Keep(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  paths_.erase(path);
}

void NewFiles::Discard(const std::string& path) noexcept {
  try {
    Keep(path);
    RemoveIfThere(FileSystem::GetFileSystem(database_), path);
  } catch (const std::exception& error) {
    // No row names the file, so it only takes up room.
    DUCKDB_LOG_WARNING(database_, "Lochan left an unused file behind: " + MessageOf(error));
  }
}

void NewFiles::DiscardRest() noexcept {
  for (const std::string& path : std::exchange(paths_, {})) Discard(path);
  for (const std::string& folder : std::exchange(folders_, {})) rmdir(folder.c_str());
}

}  // namespace lochan::engine
