#include "server/sql/query_engine.h"

#include <algorithm>
#include <format>

#include "api/impl.h"
#include "lochan/error.h"
#include "server/threads.h"

namespace lochan::server {

namespace {

Lake OpenAndSeal(const Config& config, int64_t memory_bytes, int cores) {
  // DuckDB runs out of memory with less than this for each thread.
  constexpr int64_t kBytesPerThread = 96 * Config::kMebibyte;
  const int64_t threads =
      std::clamp<int64_t>(memory_bytes / kBytesPerThread, 1, std::max(cores, 1));
  constexpr int64_t kSpillPerByte = 16;
  const OpenMode of_page = config.is_read_only ? OpenMode::kReadOnly : OpenMode::kReadWrite;
  Lake lake = Lake::Open(config.lake,
                         OpenOptionsOf(config, config.is_page_alone ? of_page : OpenMode::kCreate));
  Connection connection = lake.Connect();
  connection.Execute(std::format(
      "SET threads = {}; SET memory_limit = '{}B'; SET max_temp_directory_size = '{}B'; SET GLOBAL "
      "TimeZone = 'UTC'",
      threads, memory_bytes,
      kSpillPerByte * std::min<int64_t>(memory_bytes, INT64_MAX / kSpillPerByte)));
  // That for upkeep too, which works out the sort keys that callers have stored.
  PrivateAccess::SessionOf(connection).SealDatabase();
  return lake;
}

}  // namespace

OpenOptions OpenOptionsOf(const Config& config, OpenMode mode) {
  return {.mode = mode,
          .data_path = config.data_path,
          .override_data_path = config.override_data_path,
          .metadata_schema = config.metadata_schema,
          .catalog_timeout = ceil<std::chrono::milliseconds>(config.catalog_timeout)};
}

// DuckDB's threads have the priority of the one that starts them.
Lake OpenLake(const Config& config, int64_t memory_bytes, int cores) {
  std::optional<Lake> lake;
  RunYielding([&] { lake = OpenAndSeal(config, memory_bytes, cores); });
  return lake.value();
}

QueryEngine::QueryEngine(const Config& config, std::optional<Lake> shared)
    : config_(config),
      is_shared_(shared.has_value()),
      lake_(shared ? *shared : OpenLake(config, config.query_memory_bytes, UsableCores())),
      seats_(config.queries) {}

std::shared_ptr<void> QueryEngine::TakeLeaveToReadAhead() {
  if (!leaves_.try_acquire()) return nullptr;
  return {this, [](QueryEngine* self) { self->leaves_.release(); }};
}

Connection QueryEngine::Connect(const Requester& requester) {
  const auto connect = [&](bool reopens) {
    const Lake lake = [&] {
      const std::scoped_lock lock(mutex_);
      try {
        if (reopens) static_cast<void>(lake_.Connect());  // Another thread may have seen to it.
      } catch (const Error&) {
        lake_ = OpenLake(config_, config_.query_memory_bytes, UsableCores());
      }
      return lake_;
    }();
    Connection connection = lake.Connect();
    PrivateAccess::SessionOf(connection).ActFor(requester.caller);
    return connection;
  };
  try {
    return connect(false);
  } catch (const Error& error) {
    // DuckDB shuts a database down after a fault of its own.
    if (is_shared_ || error.kind() != ErrorKind::kInternal) throw;
    return connect(true);
  }
}

}  // namespace lochan::server
