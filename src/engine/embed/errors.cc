#include "engine/embed/errors.h"

#include <map>
#include <optional>
#include <utility>

#include "duckdb/main/client_context_state.hpp"
#include "engine/error_message.h"

namespace lochan::embed {
namespace {

constexpr const char* kCommitWatcherKey = "lochan_commit_watcher";

std::optional<ErrorKind> KindFromEngine(const duckdb::ErrorData& error) {
  static const std::map<std::string, ErrorKind> kKinds = {
      {"invalid", ErrorKind::kInvalid},     {"not_found", ErrorKind::kNotFound},
      {"conflict", ErrorKind::kConflict},   {"unavailable", ErrorKind::kUnavailable},
      {"corrupt", ErrorKind::kCorrupt},     {"unsupported", ErrorKind::kUnsupported},
      {"cancelled", ErrorKind::kCancelled}, {"unknown_outcome", ErrorKind::kUnknownOutcome},
      {"forbidden", ErrorKind::kForbidden},
  };
  const auto name = error.ExtraInfo().find("lochan_kind");
  if (name == error.ExtraInfo().end()) return std::nullopt;
  const auto kind = kKinds.find(name->second);
  return kind == kKinds.end() ? ErrorKind::kInternal : kind->second;
}

ErrorKind KindFromDuckDb(const duckdb::ErrorData& error) {
  using duckdb::ExceptionType;
  switch (error.Type()) {
    case ExceptionType::CATALOG: {
      const auto subtype = error.ExtraInfo().find("error_subtype");
      const bool missing = subtype != error.ExtraInfo().end() && subtype->second == "MISSING_ENTRY";
      return missing ? ErrorKind::kNotFound : ErrorKind::kInvalid;
    }
    case ExceptionType::CONNECTION:
    case ExceptionType::HTTP:
    case ExceptionType::IO:
    case ExceptionType::NETWORK:
    case ExceptionType::OUT_OF_MEMORY:
      return ErrorKind::kUnavailable;
    case ExceptionType::SERIALIZATION:
      return ErrorKind::kCorrupt;
    case ExceptionType::AUTOLOAD:
    case ExceptionType::MISSING_EXTENSION:
    case ExceptionType::NOT_IMPLEMENTED:
      return ErrorKind::kUnsupported;
    case ExceptionType::INTERRUPT:
      return ErrorKind::kCancelled;
    case ExceptionType::FATAL:
    case ExceptionType::INTERNAL:
    case ExceptionType::NULL_POINTER:
      return ErrorKind::kInternal;
    default:
      return ErrorKind::kInvalid;
  }
}

std::optional<PlacedError::Place> PlaceOfFault(const duckdb::ErrorData& error) {
  const auto& known = error.ExtraInfo();
  if (!known.contains("position")) return std::nullopt;
  const bool is_of_grammar =
      known.contains("error_subtype") && known.at("error_subtype") == "SYNTAX_ERROR";
  return PlacedError::Place{std::strtoull(known.at("position").c_str(), nullptr, 10),
                            !is_of_grammar};
}

// DuckDB shows a failed commit's error to the context's states before it rewraps it.
class CommitWatcher : public duckdb::ClientContextState {
 public:
  void QueryBegin(duckdb::ClientContext&) override { failure_.reset(); }

  using ClientContextState::TransactionRollback;
  void TransactionRollback(duckdb::MetaTransaction&, duckdb::ClientContext&,
                           duckdb::optional_ptr<duckdb::ErrorData> error) override {
    if (error && !failure_) failure_ = Translate(*error).kind();
  }

  std::optional<ErrorKind> TakeFailure() { return std::exchange(failure_, std::nullopt); }

 private:
  std::optional<ErrorKind> failure_;
};

}  // namespace

PlacedError Translate(const duckdb::ErrorData& error) {
  const auto kind = KindFromEngine(error).value_or(KindFromDuckDb(error));
  return {kind, kind == ErrorKind::kCancelled ? "Cancelled" : engine::MessageOf(error),
          PlaceOfFault(error)};
}

PlacedError Translate(const duckdb::ErrorData& error, duckdb::ClientContext& context) {
  const auto failure =
      context.registered_state->Get<CommitWatcher>(kCommitWatcherKey)->TakeFailure();
  if (failure && error.Type() == duckdb::ExceptionType::TRANSACTION) {
    return {*failure, engine::MessageOf(error)};
  }
  return Translate(error);
}

void WatchCommits(duckdb::ClientContext& context) {
  context.registered_state->GetOrCreate<CommitWatcher>(kCommitWatcherKey);
}

std::string CheckedSql(std::string_view sql) {
  if (sql.find('\0') != std::string_view::npos) {
    throw Error(ErrorKind::kInvalid, "The SQL contains a NUL byte; save it as UTF-8");
  }
  return std::string(sql);
}

}  // namespace lochan::embed
