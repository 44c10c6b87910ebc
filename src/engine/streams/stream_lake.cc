#include "engine/streams/stream_lake.h"

#include "catalog/own/streams.h"
#include "catalog/own/tokens.h"
#include "core/text.h"
#include "engine/errors.h"
#include "engine/settings.h"
#include "engine/streams/canvass.h"
#include "engine/streams/dataset_tables.h"
#include "engine/streams/drained_files.h"
#include "stream/records.h"

namespace lochan::engine {
namespace {

DatasetShape ShapeOfDataset(const Table& table) {
  return {DeclarationOf(table).value_or(Declaration()), table.columns};
}

// Rows whose dataset's name was taken after they were acknowledged must still go somewhere.
std::string HomeOf(const Drain& drain, const stream::Batch& batch, const Definitions& definitions) {
  std::string dataset = drain.ranges.at(0).lane.partition.dataset;
  while (ObstacleTo(definitions, dataset, ParseDeclaration(batch.declaration))) dataset += "_stray";
  return dataset;
}

}  // namespace

// A connection with an open transaction, which rolls back unless it is committed.
class StreamLake::Work {
 public:
  explicit Work(const StreamLake& lake) : connection_(lake.database_) {
    connection_.BeginTransaction();
    catalog_ = &LakeCatalog::Named(*connection_.context, lake.alias_);
    patience_ = PatienceOf(*connection_.context);
  }

  Connection& connection() { return connection_; }
  Lake& lake() const { return catalog_->lake(); }
  ConnectionPool& pool() const { return lake().pool(); }
  const Patience& patience() const { return patience_; }
  LakeTransaction& transaction() const {
    return LakeTransaction::Of(*connection_.context, *catalog_);
  }

  // Gives the snapshot that it made, if it made one.
  std::optional<SnapshotId> Commit(std::string message) {
    transaction().SetNote({"lochan serve", std::move(message), std::nullopt});
    return transaction().Commit();
  }

 private:
  Connection connection_;
  LakeCatalog* catalog_ = nullptr;
  Patience patience_;
};

template <typename Body>
auto StreamLake::Run(const Body& body) {
  try {
    Work work(*this);
    return body(work);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    const ErrorData failure(error);
    // Such as a sort key that another writer set. It is no outage, and waiting will not mend it.
    if (failure.Type() == ExceptionType::BINDER || failure.Type() == ExceptionType::CATALOG)
      throw Error(ErrorKind::kInvalid, "{}", failure.RawMessage());
    throw ToError(failure);
  }
}

std::vector<TokenRecord> StreamLake::Tokens() {
  return Run([](Work& work) {
    Session session(work.pool(), Session::Mode::kRead, work.patience());
    return LoadTokens(session);
  });
}

std::map<std::string, DatasetShape> StreamLake::Shapes() {
  return Run([](Work& work) {
    std::map<std::string, DatasetShape> shapes;
    const auto definitions = work.transaction().definitions();
    for (const auto& [id, table] : definitions->tables()) {
      if (IsDataset(*table)) shapes[DatasetName(*definitions, *table)] = ShapeOfDataset(*table);
    }
    return shapes;
  });
}

DatasetShape StreamLake::Provide(const std::string& dataset, const stream::Batch& batch) {
  // Each conflict is a peer's change of the table, and peers may make any number of those in a row.
  const Patience patience{Run([](Work& work) { return work.patience().timeout; }), {}};
  for (const Wait wait(patience, "a turn at changing the dataset's table");; wait.Check()) {
    try {
      return Run([&](Work& work) {
        const auto table =
            ProvideDataset(work.connection(), work.transaction(), dataset, {&batch, 1});
        work.Commit("Make room for the fields of " + dataset);
        return ShapeOfDataset(*table);
      });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConflict) throw;
    }
  }
}

int64_t StreamLake::EndFilesBefore(const std::string& dataset, Instant time) {
  return Run([&](Work& work) -> int64_t {
    const auto table = FindDataset(*work.transaction().definitions(), dataset);
    const int64_t files = table ? engine::EndFilesBefore(work.transaction(), table, time) : 0;
    work.Commit("Apply the retention of " + dataset);
    return files;
  });
}

StreamRecords StreamLake::Load() {
  return Run([](Work& work) {
    Session session(work.pool(), Session::Mode::kRead, work.patience());
    return LoadStreamRecords(session, work.lake().stream_ranges());
  });
}

std::vector<PackedKeys> StreamLake::LoadKeys(std::optional<SnapshotId> after) {
  return Run([&](Work& work) {
    Session session(work.pool(), Session::Mode::kRead, work.patience());
    return LoadStreamKeys(session, after);
  });
}

std::map<BatchKey, Instant> StreamLake::FirstArrivalsOf(const std::string& dataset) {
  return Run([&](Work& work) {
    std::optional<Session> session(std::in_place, work.pool(), Session::Mode::kRead,
                                   work.patience());
    StreamRecords records = LoadStreamRecords(*session, work.lake().stream_ranges());
    Canvass::Terms terms{.snapshot = {INT64_MAX},
                         .catalog_identity = LoadCatalogIdentity(*session),
                         .patience = work.patience(),
                         .longest_wait = std::chrono::seconds(2)};
    session.reset();
    const Canvass canvass(work.lake(), std::move(records), std::move(terms));
    return canvass.reading().FirstArrivalsOf(dataset);
  });
}

void StreamLake::Join(const StreamNode& node) {
  Run([&](Work& work) { JoinLake(work.pool(), node, pass_, work.patience()); });
}

void StreamLake::Store(const NodeReport& report) {
  Run([&](Work& work) { ReportToLake(work.pool(), report, work.patience()); });
}

void StreamLake::RecordLoss(const StreamLoss& loss) {
  Run([&](Work& work) { RecordStreamLoss(work.pool(), loss, std::nullopt, work.patience()); });
}

SnapshotId StreamLake::Commit(const Drain& drain, std::span<const std::string> records) {
  if (records.empty())
    return Run([&](Work& work) { return RecordRepeats(work.pool(), drain, work.patience()); });
  std::vector<stream::Batch> batches;
  for (const std::string& record : records)
    batches.push_back(stream::ParseBatch(stream::DecodeBatchRecord(record).batch));
  const idx_t memory = BufferManager::GetBufferManager(database_).GetMaxMemory();
  // DuckDB makes more copies of very large values, and upkeep may be holding memory too.
  for (idx_t run_bytes = memory / 3;; run_bytes /= 4) {
    const auto snapshot = Run([&](Work& work) -> std::optional<SnapshotId> {
      const std::string dataset = HomeOf(drain, batches[0], *work.transaction().definitions());
      const auto table = ProvideDataset(work.connection(), work.transaction(), dataset, batches);
      try {
        WriteDrainedFiles(work.transaction(), table, records, batches, run_bytes);
      } catch (const std::exception& error) {
        const bool can_shrink = run_bytes > memory / 16;
        if (can_shrink && ErrorData(error).Type() == ExceptionType::OUT_OF_MEMORY) return {};
        throw;
      }
      work.transaction().SetDrain(drain);
      const auto committed = work.Commit("Drain " + dataset);
      Check(committed.has_value());
      return committed;
    });
    if (snapshot) return *snapshot;
  }
}

}  // namespace lochan::engine
