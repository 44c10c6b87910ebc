#include "catalog/lake.h"

#include "catalog/read/definitions.h"
#include "catalog/row_reader.h"

namespace lochan {

Lake::Lake(std::unique_ptr<Backend> backend, Environment& environment, const Request& request,
           const Patience& patience)
    : pool_(std::move(backend), request.log),
      environment_(environment),
      tables_(pool_, kCacheBytes, request.summaries) {
  const Options options =
      OpenCatalog(pool_, environment, request.create, request.migrate, patience);
  encrypted_ = options.Find("encrypted") == "true";
  const std::string stored = AsFolder(options.Find("data_path").value_or(""));
  data_path_ = AsFolder(request.data_path.value_or(stored));
  if (data_path_ != stored && !request.override_data_path) {
    throw Error(
        ErrorKind::kInvalid,
        "DATA_PATH parameter \"{}\" does not match existing data path in the catalog \"{}\". "
        "Leave it out, or set OVERRIDE_DATA_PATH if the files have moved",
        data_path_, stored);
  }
}

Lake::Present Lake::ReadPresent(const Patience& patience) {
  return present_.Get(patience, [&] {
    const auto results = Session(pool_, Session::Mode::kRead, patience)
                             .Finish({SelectLatestSnapshot(), SelectOptions()});
    Present present{ReadLatestSnapshot(results[0]), ReadOptions(results[1])};
    tables_.NoteLatest(present.snapshot);
    return present;
  });
}

Snapshot Lake::GetSnapshot(const SnapshotChoice& choice, const Patience& patience) {
  Session session(pool_, Session::Mode::kRead, patience);
  const auto found = std::visit([&](auto point) { return FindSnapshot(session, point); }, choice);
  if (found) return *found;
  const auto* id = std::get_if<SnapshotId>(&choice);
  throw Error(ErrorKind::kNotFound,
              "No snapshot found at {}. The lake's snapshots() function lists those that exist",
              id != nullptr ? std::format("version {}", id->value)
                            : "timestamp " + FormatInstant(std::get<Instant>(choice)));
}

std::shared_ptr<const Definitions> Lake::GetDefinitions(const Snapshot& snapshot,
                                                        const Patience& patience) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = definitions_.find(snapshot.schema_version); found != definitions_.end())
      return found->second;
  }
  Session session(pool_, Session::Mode::kRead, patience);
  auto loaded =
      std::make_shared<const Definitions>(LoadDefinitions(session, snapshot.id, data_path_));
  const std::scoped_lock lock(mutex_);
  if (definitions_.size() >= kSchemaVersionsKept) definitions_.erase(definitions_.begin());
  return definitions_.try_emplace(snapshot.schema_version, std::move(loaded)).first->second;
}

std::map<ObjectId, int64_t> Lake::ReadRowCounts(const Patience& patience) {
  const auto results = Session(pool_, Session::Mode::kRead, patience)
                           .Finish({{"SELECT table_id, record_count FROM @ducklake_table_stats"}});
  std::map<ObjectId, int64_t> counts;
  for (const Cells& cells : results[0]) {
    RowReader row(cells, "ducklake_table_stats");
    int64_t& count = counts[row.Get<ObjectId>()];
    count = row.MaybeInteger().value_or(0);
  }
  return counts;
}

}  // namespace lochan
