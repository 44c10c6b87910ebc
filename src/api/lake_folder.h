#pragma once

#include <filesystem>
#include <vector>

namespace lochan::api {

// The folder of a folder lake, held under a shared lock so that nobody removes it meanwhile.
class LakeFolder {
 public:
  // Without `create`, throws kNotFound unless a catalog is there.
  LakeFolder(const std::filesystem::path& path, bool create);
  LakeFolder(const LakeFolder&) = delete;
  LakeFolder& operator=(const LakeFolder&) = delete;
  ~LakeFolder();

  std::filesystem::path catalog() const { return path_ / "catalog.sqlite"; }
  std::filesystem::path data() const { return path_ / "data" / ""; }

  // True if there was no catalog when the folder was opened.
  bool is_new() const { return is_new_; }

  // True if nobody else holds the folder; from then on, others wait. If false, the shared lock may
  // be lost, so call this only when closing.
  bool TryLockAlone();

  // Removes the catalog, and the folders that were made for it. Lock alone first.
  void Remove();

 private:
  void MakeFolders();
  bool LockShared();
  void Unlock();

  std::filesystem::path path_;
  std::vector<std::filesystem::path> made_;  // Outermost first.
  int descriptor_ = -1;
  bool is_new_ = false;
};

}  // namespace lochan::api
