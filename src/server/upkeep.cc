#include "server/upkeep.h"

#include "core/text.h"
#include "server/events.h"
#include "server/failure.h"

namespace lochan::server {
namespace {

std::string TimeLiteral(Instant time) {
  return std::format("TIMESTAMPTZ '{}'", FormatInstant(time));
}

}  // namespace

Upkeep::Upkeep(const Config& config, Databases& databases, engine::StreamLake& lake,
               Environment& environment, Meters& meters, const stream::Member* member)
    : config_(config),
      databases_(databases),
      lake_(lake),
      environment_(environment),
      meters_(meters),
      member_(member),
      thread_(config.upkeep_interval, [this](const std::stop_token& stop) { Run(stop); }) {}

void Upkeep::Run(const std::stop_token& stop) {
  // Several would only conflict with each other.
  if (member_ != nullptr && !member_->LeadsUpkeep()) return;
  YieldToRequests();
  const auto call = [&](const std::string& step, const char* function,
                        const std::string& more = "") {
    const std::string sql = std::format("CALL {}('{}'{})", function, Databases::alias(), more);
    Step(step, stop, [&] { return databases_.Execute(sql, stop); });
  };
  for (const auto& [dataset, settings] : config_.datasets) {
    if (!settings.retention) continue;
    Step("retention of " + dataset, stop,
         [&] { return ApplyRetention(dataset, *settings.retention, stop); });
  }
  call("flush", "ducklake_flush_inlined_data");
  // Only files of about one size are merged, or a large one would be copied for each small one.
  for (int64_t least = 0, most = Config::kMebibyte; most <= 64 * Config::kMebibyte;
       least = std::exchange(most, 4 * most)) {
    call("merge", "ducklake_merge_adjacent_files",
         std::format(", min_file_size => {}, max_file_size => {}", least, most));
  }
  call("rewrite", "ducklake_rewrite_data_files");
  const Instant now = environment_.Now();
  call("expire", "ducklake_expire_snapshots",
       config_.expire_after ? ", older_than => " + TimeLiteral(now - *config_.expire_after) : "");
  call("clean up", "ducklake_cleanup_old_files");
  // It lists every file.
  if (config_.removes_orphans && last_orphan_search_ < now - std::chrono::days(1)) {
    last_orphan_search_ = now;
    call("remove orphans", "ducklake_delete_orphaned_files");
  }
  call("summarize", "lochan_summarize_files");
  Step("index", stop, [&] {
    return databases_.Execute(
        std::format("FROM lochan_refresh_indexes('{}') WHERE files_indexed > 0",
                    Databases::alias()),
        stop);
  });
}

void Upkeep::Step(const std::string& step, const std::stop_token& stop,
                  const std::function<int64_t()>& work) {
  constexpr int kAttempts = 3;
  for (int attempt = 1; !stop.stop_requested(); ++attempt) {
    try {
      const Stopwatch stopwatch;
      const int64_t count = work();
      if (count == 0 || step == "summarize") return;
      return LogEvent(Level::kInfo, "upkeep",
                      {{"step", step}, {"count", count}, {"seconds", stopwatch.seconds()}});
    } catch (const std::exception&) {
      const Failure failure = CurrentFailure();
      if (stop.stop_requested() ||
          (failure.status() == Failure::Status::kConflict && attempt < kAttempts))
        continue;
      meters_.CountFailure("upkeep");
      return LogEvent(Level::kError, "task_failed",
                      {{"task", "upkeep"}, {"step", step}, {"error", failure.what()}});
    }
  }
}

int64_t Upkeep::ApplyRetention(const std::string& dataset, Duration retention,
                               const std::stop_token& stop) {
  const auto shapes = lake_.Shapes();
  const auto shape = shapes.find(dataset);
  if (shape == shapes.end()) return 0;
  const Declaration& declaration = shape->second.declaration;
  const Instant cutoff = environment_.Now() - retention;
  const auto [schema, name] = SchemaAndTableOf(dataset);
  const std::string table = std::format("{}.{}.{}", Databases::alias(), Quote(schema), Quote(name));
  if (declaration.is_changelog()) {
    // The last change of a key stays, even a tombstone: an older change may yet arrive.
    // Not by rowid, which may be a field of the rows.
    const auto change = [](const char* of) {
      return std::format("({0}.{1}, {0}.{2}, {0}.{3})", of, kSequenceColumn, kReceivedColumn,
                         kLineColumn);
    };
    return databases_.Execute(
        std::format("DELETE FROM {0} AS _old USING (FROM {0} QUALIFY {1} = 1) AS _last WHERE "
                    "_old.{2} = _last.{2} AND _old.{3} = _last.{3} AND _old.{4} < {5} AND {6} IS "
                    "DISTINCT FROM {7}",
                    table, RankOfChangeSql(), kTenantColumn, kKeyColumn, kReceivedColumn,
                    TimeLiteral(cutoff), change("_old"), change("_last")),
        stop);
  }
  const int64_t files = lake_.EndFilesBefore(dataset, cutoff);
  return files +
         databases_.Execute(std::format("DELETE FROM {} WHERE {} < {}", table,
                                        Quote(declaration.time_column), TimeLiteral(cutoff)),
                            stop);
}

}  // namespace lochan::server
