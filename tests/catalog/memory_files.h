#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "catalog/commit/delete_plan.h"

namespace lochan {

// The data files and delete files of tables of one integer column. Safe to use from any thread.
class MemoryFiles final : public DeleteFileStore {
 public:
  // A data file's value or a delete file's position, with its own snapshot if the file has those.
  struct Row {
    int64_t value = 0;
    std::optional<SnapshotId> snapshot;
  };

  StoredFile Put(std::vector<Row> rows) {
    const std::scoped_lock lock(mutex_);
    StoredFile file{.path = {std::to_string(++files_made_)},
                    .record_count = std::ssize(rows),
                    .size_bytes = 100};
    file.begin_snapshot = std::ranges::min(rows, {}, &Row::snapshot).snapshot;
    file.partial_max = std::ranges::max(rows, {}, &Row::snapshot).snapshot;
    files_[file.path.text] = std::move(rows);
    return file;
  }

  std::vector<Row> Get(const StoredFile& file) {
    const std::scoped_lock lock(mutex_);
    return files_.at(file.path.text);
  }

  std::set<std::string> Paths() {
    const std::scoped_lock lock(mutex_);
    std::set<std::string> paths;
    for (const auto& [path, rows] : files_) paths.insert(path);
    return paths;
  }

  std::vector<Deletion> Read(const Table& /*table*/, const DeleteFile& file) override {
    std::vector<Deletion> deletions;
    for (const Row& row : Get(file)) {
      deletions.push_back({row.value, row.snapshot ? *row.snapshot : file.begin_snapshot.value()});
    }
    return deletions;
  }

  DeleteFile Write(const Table& /*table*/, const DataFile& /*from*/,
                   std::span<const Deletion> deletions, bool dated) override {
    std::vector<Row> rows;
    for (const Deletion& row : deletions)
      rows.push_back({row.position, dated ? std::optional(row.snapshot) : std::nullopt});
    return {Put(std::move(rows))};
  }

  void Discard(const Table& /*table*/, const StoredFile& file) noexcept override {
    const std::scoped_lock lock(mutex_);
    files_.erase(file.path.text);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::vector<Row>> files_;
  int64_t files_made_ = 0;
};

}  // namespace lochan
