#include "api/lake_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <format>
#include <ranges>
#include <system_error>

#include "lochan/error.h"

namespace lochan::api {
namespace {

namespace fs = std::filesystem;

Error FolderError(const char* action, const fs::path& path, const std::error_code& cause) {
  return {ErrorKind::kUnavailable,
          std::format("Cannot {} \"{}\": {}; check the path and its permissions", action,
                      path.string(), cause.message())};
}

// Unlike fs::exists, does not mistake a path that we may not look at for one that is not there.
bool Exists(const fs::path& path) {
  std::error_code error;
  const bool exists = fs::exists(path, error);
  if (error) throw FolderError("read", path, error);
  return exists;
}

}  // namespace

LakeFolder::LakeFolder(const fs::path& path, bool create) {
  std::error_code error;
  path_ = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) throw FolderError("read", path, error);
  if (fs::is_regular_file(path_, error)) {
    throw Error(ErrorKind::kInvalid,
                std::format("\"{}\" is a file, not a lake's folder; if it is a catalog, put "
                            "sqlite: or duckdb: before it",
                            path.string()));
  }
  // In this order, so that a lake which another process is making is not taken for foreign files.
  if (create && Exists(data()) && !fs::is_empty(data(), error) && !Exists(catalog())) {
    throw Error(ErrorKind::kInvalid,
                std::format("Cannot make a lake in \"{}\": its data/ holds files, which the lake "
                            "would take for its own; choose another folder",
                            path.string()));
  }
  do {
    if (create) {
      MakeFolders();
    } else if (!Exists(catalog())) {
      throw Error(ErrorKind::kNotFound,
                  std::format("There is no lake at \"{}\"; check the path, or make one by "
                              "creating or importing a table",
                              path.string()));
    }
  } while (!LockShared());
  is_new_ = create && !fs::exists(catalog(), error) && !error;
}

LakeFolder::~LakeFolder() { Unlock(); }

void LakeFolder::MakeFolders() {
  fs::path folder;
  for (const auto& part : path_) {
    folder /= part;
    std::error_code error;
    if (fs::create_directory(folder, error)) made_.push_back(folder);
    if (error) throw FolderError("make the folder", folder, error);
  }
}

// False if the folder was removed before we had the lock.
bool LakeFolder::LockShared() {
  Unlock();
  descriptor_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor_ < 0) {
    if (errno == ENOENT) return false;
    throw FolderError("open", path_, {errno, std::generic_category()});
  }
  // Where the file system has no locks, TryLockAlone fails too, and so nothing is removed.
  while (flock(descriptor_, LOCK_SH) != 0 && errno == EINTR) {
  }
  struct stat status{};
  return fstat(descriptor_, &status) != 0 || status.st_nlink > 0;
}

void LakeFolder::Unlock() {
  if (descriptor_ >= 0) close(descriptor_);
  descriptor_ = -1;
}

bool LakeFolder::TryLockAlone() { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0; }

void LakeFolder::Remove() {
  std::error_code ignored;
  for (const char* suffix : {"-wal", "-shm", "-journal", ""}) {
    fs::remove(catalog().concat(suffix), ignored);
  }
  // Only empty folders go, innermost first: a rollback has already removed its files.
  std::vector<fs::path> folders = made_;
  folders.push_back(data());
  for (fs::recursive_directory_iterator entry(data(), ignored), end; entry != end;
       entry.increment(ignored)) {
    folders.push_back(entry->path());
  }
  for (const auto& folder : std::views::reverse(folders)) rmdir(folder.c_str());
}

}  // namespace lochan::api
