#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "catalog/commit/append_queue.h"
#include "catalog/commit/head.h"
#include "catalog/commit/make_way.h"
#include "catalog/open.h"
#include "catalog/own/home.h"
#include "catalog/own/ledger.h"
#include "catalog/own/stream_ranges.h"
#include "catalog/own/tables.h"
#include "catalog/read/definitions_cache.h"
#include "catalog/read/snapshots.h"
#include "catalog/read/table_cache.h"
#include "catalog/session.h"
#include "catalog/shared_read.h"
#include "core/environment.h"

namespace lochan {

// A text is the name of a tag.
using SnapshotChoice = std::variant<SnapshotId, Instant, std::string>;

// An open lake's catalog, with what we remember of it. Safe to use from any thread.
class Lake {
 public:
  struct Request {
    std::function<NewLake()> create;       // See OpenCatalog().
    std::optional<std::string> data_path;  // Where the caller takes the files to be.
    bool override_data_path = false;       // Even if the catalog says otherwise.
    bool migrate = false;                  // Whether an older format may be brought up to date.
    BatchLog log;                          // May be empty.
    SummaryPolicy summaries;
    // Spells a data path as Home::Locate does. If empty, it is taken as it is.
    std::function<std::string(const std::string&)> locate;
  };

  Lake(std::unique_ptr<Backend> backend, Environment& environment, const Request& request,
       const Patience& patience);

  struct Present {
    Snapshot snapshot;
    Options options;
  };
  // In one round trip, which threads share.
  Present ReadPresent(const Patience& patience);

  // One that does not exist is kNotFound.
  Snapshot GetSnapshot(const SnapshotChoice& choice, const Patience& patience);
  std::shared_ptr<const Definitions> GetDefinitions(const Snapshot& snapshot,
                                                    const Patience& patience);

  // The first row id that the table has not given out.
  int64_t ReadNextRowId(ObjectId table, const Patience& patience);
  // How many rows each table has ever been given, in one round trip.
  std::map<ObjectId, int64_t> ReadRowCounts(const Patience& patience);

  ConnectionPool& pool() { return pool_; }
  const Backend& backend() const { return pool_.backend(); }
  DefinitionsCache& definitions() { return definitions_; }
  TableCache& tables() { return tables_; }
  Home& home() { return home_; }
  OptionalTable& ledger() { return ledger_; }
  OptionalTable& lineage() { return lineage_; }
  StreamRanges& stream_ranges() { return stream_ranges_; }
  AppendQueue& appends() { return appends_; }
  HeadMemory& head_memory() { return head_memory_; }
  LoserWatch& loser_watch() { return loser_watch_; }
  Environment& environment() { return environment_; }
  // Ends with a slash.
  const std::string& data_path() const { return data_path_; }
  bool encrypted() const { return encrypted_; }

 private:
  static constexpr int64_t kCacheBytes = int64_t{256} << 20U;

  ConnectionPool pool_;
  Environment& environment_;
  TableCache tables_;
  Home home_;
  OptionalTable ledger_{pool_, OwnTable::kFiles,
                        [this](const Patience& patience) { home_.Record(patience); }};
  OptionalTable lineage_{pool_, OwnTable::kLineage};
  StreamRanges stream_ranges_;
  SharedRead<Present> present_;
  AppendQueue appends_;
  HeadMemory head_memory_;
  LoserWatch loser_watch_{pool_, environment_};
  std::string data_path_;
  bool encrypted_ = false;
  DefinitionsCache definitions_;
};

}  // namespace lochan
