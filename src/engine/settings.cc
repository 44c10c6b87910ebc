#include "engine/settings.h"

#include "core/text.h"
#include "engine/errors.h"

namespace lochan::engine {
namespace {

constexpr const char* kTimeoutSetting = "lochan_catalog_timeout_ms";
constexpr const char* kGroupSetting = "lochan_files_per_summary";
constexpr const char* kStoreSetting = "lochan_store_summaries";
constexpr const char* kStreamSetting = "lochan_stream_reads";
constexpr const char* kIndexSetting = "lochan_use_indexes";
constexpr const char* kRetriesSetting = "ducklake_max_retry_count";
constexpr const char* kRetryWaitSetting = "ducklake_retry_wait_ms";
constexpr const char* kBackoffSetting = "ducklake_retry_backoff";
constexpr const char* kInlineLimitSetting = "ducklake_default_data_inlining_row_limit";
constexpr const char* kVectorsSetting = "ducklake_write_deletion_vectors";
constexpr const char* kFileSizeSetting = "ducklake_target_file_size";

Value SettingOf(ClientContext& context, const char* name) {
  Value value;
  context.TryGetCurrentSetting(name, value);
  return value;
}

// Capped, so that adding it to a clock cannot overflow.
int64_t CountSetting(ClientContext& context, const char* name) {
  constexpr uint64_t kLargest = uint64_t{1} << 40U;
  return static_cast<int64_t>(std::min(SettingOf(context, name).GetValue<uint64_t>(), kLargest));
}

void RefuseNull(ClientContext& /*context*/, SetScope /*scope*/, Value& value) {
  if (value.IsNull()) Fail(ErrorKind::kInvalid, "This setting cannot be NULL. Use RESET instead");
}

void CheckGroupSize(ClientContext& context, SetScope scope, Value& value) {
  RefuseNull(context, scope, value);
  const auto files = value.GetValue<uint64_t>();
  if (files == 0 || files > RangePack::kMostFiles)
    Fail(ErrorKind::kInvalid, "{} must be from 1 to {}", kGroupSetting, RangePack::kMostFiles);
}

void CheckByteCount(ClientContext& /*context*/, SetScope /*scope*/, Value& value) {
  if (!value.IsNull() && !value.ToString().empty()) ParseByteCount(value.ToString());
}

StreamReads ParseStreamReads(const Value& value) {
  const std::string word = FoldCase(value.ToString());
  if (word == "complete") return StreamReads::kComplete;
  if (word == "available") return StreamReads::kAvailable;
  if (word == "drained") return StreamReads::kDrained;
  Fail(ErrorKind::kInvalid, "{} must be 'complete', 'available' or 'drained'", kStreamSetting);
}

}  // namespace

void RegisterSettings(DBConfig& config) {
  const auto add = [&](const char* name, const char* description, const Value& initial) {
    config.AddExtensionOption(name, description, initial.type(), initial, RefuseNull,
                              SetScope::GLOBAL);
  };
  add(kTimeoutSetting, "The longest wait for a lake's catalog, in milliseconds",
      Value::UBIGINT(60'000));
  add(kRetriesSetting, "How often a commit is tried again after it lost a race",
      Value::UBIGINT(10));
  add(kRetryWaitSetting, "The first wait between tries at a commit, in milliseconds",
      Value::UBIGINT(100));
  add(kBackoffSetting, "The factor by which each wait between tries grows", Value::DOUBLE(1.5));
  add(kInlineLimitSetting,
      "The most rows that a write keeps in the catalog, unless the lake says otherwise",
      Value::UBIGINT(10));
  add(kVectorsSetting,
      "Whether deletes are written as deletion vectors, unless the lake says otherwise",
      Value::BOOLEAN(false));
  add(kStoreSetting,
      "Whether queries and commits store the file summaries that they make, in lakes attached from "
      "now on",
      Value::BOOLEAN(true));
  add(kIndexSetting, "Whether scans skip rows by search indexes", Value::BOOLEAN(true));
  config.AddExtensionOption(kGroupSetting,
                            "How many files a summary covers, in lakes attached from now on",
                            LogicalType::UBIGINT, Value::UBIGINT(SummaryPolicy().files_per_group),
                            CheckGroupSize, SetScope::GLOBAL);
  config.AddExtensionOption(
      kStreamSetting, "Which rows of a stream a query sees: complete, available or drained",
      LogicalType::VARCHAR, Value("complete"),
      [](ClientContext&, SetScope, Value& value) { ParseStreamReads(value); }, SetScope::SESSION);
  config.AddExtensionOption(kFileSizeSetting, "The size at which a write starts another data file",
                            LogicalType::VARCHAR, Value(), CheckByteCount, SetScope::GLOBAL);
}

Patience PatienceOf(ClientContext& context) {
  return {std::chrono::milliseconds(CountSetting(context, kTimeoutSetting)),
          [&context] { return context.interrupted.load(); }};
}

CommitPolicy CommitPolicyOf(ClientContext& context) {
  return {.patience = PatienceOf(context),
          .max_retries = CountSetting(context, kRetriesSetting),
          .retry_wait = std::chrono::milliseconds(CountSetting(context, kRetryWaitSetting)),
          .retry_backoff = SettingOf(context, kBackoffSetting).GetValue<double>()};
}

SummaryPolicy SummaryPolicyOf(ClientContext& context) {
  return {CountSetting(context, kGroupSetting), SettingOf(context, kStoreSetting).GetValue<bool>()};
}

StreamReads StreamReadsOf(ClientContext& context) {
  return ParseStreamReads(SettingOf(context, kStreamSetting));
}

bool UsesIndexes(ClientContext& context) {
  return SettingOf(context, kIndexSetting).GetValue<bool>();
}

int64_t DefaultInlineLimit(ClientContext& context) {
  return CountSetting(context, kInlineLimitSetting);
}

bool WritesDeletionVectors(ClientContext& context) {
  return SettingOf(context, kVectorsSetting).GetValue<bool>();
}

std::optional<int64_t> TargetFileBytes(ClientContext& context) {
  const Value value = SettingOf(context, kFileSizeSetting);
  if (value.IsNull() || value.ToString().empty()) return std::nullopt;
  return ParseByteCount(value.ToString());
}

int64_t ParseByteCount(const std::string& text) {
  const auto plain = ParseInteger(text);
  const int64_t bytes =
      plain ? *plain
            : static_cast<int64_t>(std::min<idx_t>(DBConfig::ParseMemoryLimit(text), INT64_MAX));
  if (bytes <= 0) Fail(ErrorKind::kInvalid, "A size must be above zero, and \"{}\" is not", text);
  return bytes;
}

}  // namespace lochan::engine
