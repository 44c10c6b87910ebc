#pragma once

#include <mutex>
#include <set>
#include <unordered_set>

#include "engine/attach/transaction.h"
#include "engine/outside/outside_table.h"
#include "formats/follow_schema.h"

namespace lochan::engine {

// What the names of an adopted file's links end with.
std::string LinkEnding(const OutsideTable& source, const FileEntry& file);

// The paths that files may keep as they join the lake. Safe to use from any thread.
class BorrowedPaths {
 public:
  // From then on, cleanup leaves the file alone. False if the catalog has ever named it, since two
  // of its rows must not share a path.
  [[nodiscard]] bool Take(LakeTransaction& transaction, const OutsideTable& source,
                          const std::string& path);

 private:
  std::mutex mutex_;
  std::optional<std::unordered_set<std::string>> named_;
  std::set<std::string> folders_;
};

// Makes files of the source fit to join the table, which has the followed schema. Safe to use from
// any thread.
class FileAdopter {
 public:
  // Without `borrowed`, each file is linked or copied.
  FileAdopter(ClientContext& context, LakeTransaction& transaction, const OutsideTable& source,
              std::shared_ptr<const Table> table, const formats::FollowedSchema& followed,
              BorrowedPaths* borrowed);

  struct Adopted {
    NewFile file;
    std::vector<int64_t> deleted;
  };
  // Empty if it has no live row.
  std::optional<Adopted> Adopt(const FileEntry& file) const;
  bool borrows() const { return borrowed_ != nullptr; }
  // Whether it has values for a field that the table did not have before.
  bool FillsNewField(const FileEntry& file) const;

 private:
  // The values that the source has for columns that the file lacks.
  std::map<FieldId, Value> PartitionOf(const FileEntry& file, const NameMapping& stored) const;
  std::string LinkName(const FileEntry& file, const std::map<FieldId, Value>& partition) const;
  // Empty unless the folders in the path give each of the values.
  std::optional<NameMapping> MapFolders(const std::string& path,
                                        const std::map<FieldId, Value>& partition) const;
  void GatherMissingStats(NewFile& file) const;

  ClientContext& context_;
  LakeTransaction& transaction_;
  const OutsideTable& source_;
  std::shared_ptr<const Table> table_;
  const formats::FollowedSchema& followed_;
  BorrowedPaths* borrowed_;
};

}  // namespace lochan::engine
