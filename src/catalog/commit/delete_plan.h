#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "core/contents.h"
#include "core/pending.h"

namespace lochan {

// A lake's delete files, which only the engine can read and write.
class DeleteFileStore {
 public:
  virtual ~DeleteFileStore() = default;

  // Normalized. A position that the file does not date gets the file's first snapshot.
  virtual std::vector<Deletion> Read(const Table& table, const DeleteFile& file) = 0;
  // The file is durable on return. A dated one has its first and last snapshots filled in.
  virtual DeleteFile Write(const Table& table, const DataFile& from,
                           std::span<const Deletion> deletions, bool dated) = 0;
  // Whether the table's deletions go to files that cannot date them, wherever there is a choice.
  virtual bool PrefersUndated(const Table& /*table*/) { return false; }
  // Removes a file that no catalog row names.
  virtual void Discard(const Table& table, const StoredFile& file) noexcept = 0;
};

// How one table's deleted positions go into the catalog.
struct DeletePlan {
  std::set<FileId> ended_data_files;
  std::map<FileId, DeleteFile> new_delete_files;  // By data file.
  std::vector<FileId> ended_delete_files;
  std::vector<DeleteFile> replaced_delete_files;
  std::map<FileId, RowSet> inlined;

  bool HasDatedFile() const { return !replaced_delete_files.empty(); }
};

struct DeleteRequest {
  const Table& table;
  const TableChanges& changes;
  const TableContents& contents;  // The newest, with the transaction's own files.
  SnapshotId next_snapshot;
  bool id_is_known = false;
  int64_t inline_limit = 0;
};

// Writes the delete files, each holding the file's earlier deletions too. Throws kConflict if a
// position is already deleted. `plan` names every file that was written, even after a throw.
void PlanDeletes(const DeleteRequest& request, DeleteFileStore& store, DeletePlan& plan);

}  // namespace lochan
