#include "engine/metadata/metadata_log.h"

#include "core/text.h"
#include "duckdb/logging/log_manager.hpp"

namespace lochan::engine {
namespace {

constexpr const char* kMetadataLogName = "DuckLakeMetadata";
constexpr LogLevel kMetadataLogLevel = LogLevel::LOG_DEBUG;

LogicalType MetadataLogFields() {
  return LogicalType::STRUCT({{"catalog", LogicalType::VARCHAR},
                              {"query", LogicalType::VARCHAR},
                              {"elapsed_ms", LogicalType::BIGINT}});
}

}  // namespace

void RegisterMetadataLogType(DatabaseInstance& database) {
  database.GetLogManager().RegisterLogType(
      make_uniq<LogType>(kMetadataLogName, kMetadataLogLevel, MetadataLogFields()));
}

BatchLog MetadataLog(DatabaseInstance& database, std::string lake) {
  return [&database, lake = std::move(lake)](std::span<const Statement> batch,
                                             std::chrono::milliseconds elapsed) {
    if (!Logger::Get(database).ShouldLog(kMetadataLogName, kMetadataLogLevel)) return;
    std::vector<std::string> texts;
    for (const Statement& statement : batch)
      texts.push_back(Translate(statement.sql, "", Placeholders::kQuestionMarks));
    const Value entry = Value::STRUCT(MetadataLogFields(), {Value(lake), Value(Join(texts, "; ")),
                                                            Value::BIGINT(elapsed.count())});
    // DuckDB shows no entry from a logger that has outlived a truncation of the log.
    database.GetLogManager()
        .CreateLogger(LoggingContext(LogContextScope::DATABASE))
        ->WriteLog(kMetadataLogName, kMetadataLogLevel,
                   entry.DefaultCastAs(LogicalType::VARCHAR).ToString());
  };
}

}  // namespace lochan::engine
