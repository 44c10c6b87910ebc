#pragma once

#include <functional>
#include <future>
#include <mutex>
#include <set>
#include <string>

#include "core/environment.h"
#include "engine/duckdb.h"

namespace lochan::engine {

// The files and folders that one transaction has made. Safe to use from any thread.
class NewFiles {
 public:
  NewFiles(DatabaseInstance& database, Environment& environment)
      : database_(database), environment_(environment) {}

  // Makes the folder for `path`, and calls `open` to start the file.
  void Create(FileSystem& files, const std::string& path, const std::function<void()>& open);
  // Syncs a growing local file in the background, so that Sync() has little left to wait for. The
  // caller must get() the result: a disk reports a failure only once.
  static std::future<void> StartSync(FileSystem& files, const std::string& path);
  // After this, a finished file and its name survive a loss of power.
  void Sync(FileSystem& files, const std::string& path);

  // Throws kConflict if a local file in our care is gone, as when another process took it for an
  // orphan.
  void CheckStillThere();
  // Every file that was ever started, whatever became of it.
  std::vector<std::string> AllPaths();
  // Makes a folder that is to stay, if it is local and we may.
  void ProvideFolder(const std::string& folder) noexcept;

  // Takes the file out of our care: a catalog names it, or may.
  void Keep(const std::string& path);
  void Discard(const std::string& path) noexcept;
  // Removes each file that is still in our care, and the new folders that are then empty.
  void DiscardRest() noexcept;

  Environment& environment() const { return environment_; }

 private:
  void MakeFolder(FileSystem& files, const std::string& folder);

  DatabaseInstance& database_;
  Environment& environment_;
  std::mutex mutex_;
  std::set<std::string> paths_;
  std::vector<std::string> all_paths_;
  std::set<std::string, std::greater<>> folders_;  // Each before its parent.
};

// False if it was not.
bool RemoveIfThere(FileSystem& files, const std::string& path);

// Whether the path names a file of this machine's own file system.
bool IsLocalPath(std::string_view path);
// A URL as it is, and a local folder as a whole path without links.
std::string LocateFolder(DatabaseInstance& database, const std::string& folder);

}  // namespace lochan::engine
