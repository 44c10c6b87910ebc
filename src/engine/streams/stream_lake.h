#pragma once

#include <map>
#include <string>

#include "core/tokens.h"
#include "stream/archive.h"
#include "stream/batch.h"

namespace duckdb {
class DatabaseInstance;
}

namespace lochan::engine {

struct DatasetShape {
  Declaration declaration;
  Columns columns;
};

// An attached lake, as a server needs it. Nothing of DuckDB's shows here, and every failure is an
// Error. Each call is a transaction of its own. Safe to use from any thread.
class StreamLake final : public stream::Archive {
 public:
  // The database must outlive it.
  StreamLake(duckdb::DatabaseInstance& database, std::string alias, StreamPass pass)
      : database_(database), alias_(std::move(alias)), pass_(std::move(pass)) {}

  std::vector<TokenRecord> Tokens();
  std::map<std::string, DatasetShape> Shapes();
  // Makes or widens the dataset's table, so that it suits the batch. If an ordinary table or a view
  // has the name, that is kInvalid.
  DatasetShape Provide(const std::string& dataset, const stream::Batch& batch);
  // Deletes the files whose rows all have an earlier time, and gives their number.
  int64_t EndFilesBefore(const std::string& dataset, Instant time);

  StreamRecords Load() override;
  std::vector<PackedKeys> LoadKeys(std::optional<SnapshotId> after) override;
  std::map<BatchKey, Instant> FirstArrivalsOf(const std::string& dataset) override;
  void Join(const StreamNode& node) override;
  void Store(const NodeReport& report) override;
  void RecordLoss(const StreamLoss& loss) override;
  SnapshotId Commit(const Drain& drain, std::span<const std::string> records) override;

 private:
  class Work;

  template <typename Body>
  auto Run(const Body& body);

  duckdb::DatabaseInstance& database_;
  std::string alias_;
  StreamPass pass_;
};

}  // namespace lochan::engine
