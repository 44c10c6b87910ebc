#pragma once

#include <memory>
#include <mutex>

#include "engine/iceberg/serve/served_history.h"

namespace lochan::engine {

inline constexpr int64_t kUsualServedSnapshots = 100;

// A table as Iceberg's clients see it. It never changes.
struct Publication {
  std::shared_ptr<const Table> table;
  IcebergFolders folders;
  iceberg::TableMetadata metadata;
  std::string text;  // Of the metadata.
  std::string file;  // That has it. Empty in an export.
  SnapshotId through;
  size_t file_count = 0;  // Ever.
  SourceList sources;     // If they were asked for.
  // Whether each file of the current snapshot is in a partition that is also the lake's.
  bool is_wholly_partitioned = true;
};

// Keeps the derived files of one table in step with the lake. They are only a cache: any of them,
// and this too, may be lost at any time. Safe to use from any thread.
class Publisher {
 public:
  struct Request {
    ClientContext& context;
    Lake& lake;
    std::shared_ptr<const Table> table;
    Snapshot through;  // It may give a later state.
    IcebergFolders folders;
    int64_t snapshots = kUsualServedSnapshots;
    bool is_export = false;  // So clients are not to write, and the caller stores the metadata.
    bool dry_run = false;
    bool with_sources = false;
    std::function<void()> check;
  };

  // A table that cannot be served truthfully is kUnsupported.
  std::shared_ptr<const Publication> Publish(Request request);

 private:
  struct Memory {
    std::shared_ptr<const Publication> last;
    Snapshot checked;
    SnapshotTags tags;
    std::set<SnapshotId> survivors;
    Instant probed_at;
    Sources sources;
    Manifests manifests;
    std::set<std::string> lists;
    std::map<SnapshotId, int64_t> client_ids;
  };

  bool HasLostFiles(const Request& request);
  bool IsCurrent(const Request& request, const SnapshotTags& tags) const;
  void Build(const Request& request, const SnapshotTags& tags);
  // Drops the snapshots that cannot be served.
  void Store(const Serving& serving, std::vector<ServedSnapshot>& snapshots, Publication& made);

  std::timed_mutex mutex_;
  std::unique_ptr<Memory> memory_ = std::make_unique<Memory>();
};

}  // namespace lochan::engine
