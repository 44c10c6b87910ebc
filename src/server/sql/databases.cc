#include "server/sql/databases.h"

#include "api/impl.h"
#include "api/location.h"
#include "lochan/lake.h"
#include "results/text_encoder.h"
#include "server/sql/arrow_encoder.h"
#include "server/sql/query_engine.h"
#include "server/sql/watchdog.h"
#include "server/threads.h"

namespace lochan::server {
namespace {

using Clock = std::chrono::steady_clock;

Encoder EncoderOf(Result result, AnswerFormat format) {
  if (format == AnswerFormat::kArrow) return ArrowEncoder(std::move(result));
  using enum results::TextFormat;
  const auto json = format == AnswerFormat::kJson ? kJson : kJsonLines;
  auto rows = std::make_shared<Result>(std::move(result));
  return [rows, text = results::TextEncoder(*rows, format == AnswerFormat::kCsv ? kCsv : json)](
             std::string& out) mutable { return text.Append(out); };
}

// Its sender may hold a thread of the HTTP port, and can well try again.
std::function<void()> RefusalAfterASecond() {
  return [end = Clock::now() + std::chrono::seconds(1)] {
    if (Clock::now() < end) return;
    throw Failure(Failure::Status::kTooManyRequests, "overloaded",
                  "Too many queries are running. Try again, or raise query.concurrency");
  };
}

class RunningQuery final : public Answer {
 public:
  RunningQuery(QueryEngine& engine, const Databases::Query& query)
      : seat_(engine.seats(), RefusalAfterASecond()),
        requester_(query.requester),
        connection_(engine.Connect(requester_)),
        deadline_(engine.config().query_timeout, engine.is_stopping()),
        watchdog_(connection_, [this] {
          deadline_.Check();
          requester_.check();
        }) {
    watchdog_.Run([&] {
      if (!query.reads.empty())
        connection_.Execute("SET lochan_stream_reads = " + QuoteText(query.reads));
      Result result = connection_.Query(query.sql);
      if (connection_.in_transaction()) {
        throw Error(ErrorKind::kInvalid,
                    "The transaction was left open, and so is rolled back. End it with COMMIT");
      }
      if (result.columns().empty()) {
        result = connection_.Query("SELECT ?::BIGINT AS rows_changed",
                                   {result.rows_changed().value_or(0)});
      }
      encoder_ = EncoderOf(std::move(result), query.format);
    });
  }

  bool AppendUpTo(size_t bytes, std::string& out) override {
    // Rows that are ready, as those of a slow reader may be, feel no cancellation.
    deadline_.Check();
    return watchdog_.Run([&] {
      while (out.size() < bytes) {
        if (!encoder_(out)) return false;
      }
      return true;
    });
  }

  std::vector<std::string> TakeGaps() override {
    return PrivateAccess::SessionOf(connection_).TakeGaps();
  }

 private:
  Seats::Seat seat_;
  Requester requester_;
  Connection connection_;
  Deadline deadline_;
  Encoder encoder_;
  Watchdog watchdog_;
};

}  // namespace

bool LacksTokens(const Config& config) try {
  Connection connection =
      Lake::Open(config.lake, OpenOptionsOf(config, OpenMode::kReadOnly)).Connect();
  connection.Execute("USE memory");
  return !connection.Query("FROM lochan_tokens(?) WHERE state = 'live'", {std::string(api::kAlias)})
              .Next();
} catch (const Error& error) {
  return error.kind() == ErrorKind::kNotFound;
}

struct Databases::Impl {
  explicit Impl(const Config& config)
      // Only one database can have a DuckDB file open.
      : is_shared(api::ParseLocation(config.lake).text.starts_with("duckdb:")),
        own(is_shared ? OpenLake(config, config.drain_memory_bytes + config.query_memory_bytes,
                                 UsableCores())
                      : OpenLake(config, config.drain_memory_bytes, UsableCores() / 2)),
        own_connection(own.Connect()),
        queries(config, is_shared ? std::optional(own) : std::nullopt) {}

  bool is_shared;
  Lake own;
  Connection own_connection;
  QueryEngine queries;
};

Databases::Databases(const Config& config) try : impl_(std::make_unique<Impl>(config)) {
} catch (const Error& error) {
  throw FailureOf(error);
}

Databases::~Databases() = default;

duckdb::DatabaseInstance& Databases::own() const {
  return PrivateAccess::SessionOf(impl_->own_connection).database();
}

const char* Databases::alias() { return api::kAlias; }

int64_t Databases::Execute(const std::string& sql, const std::stop_token& stop) try {
  Connection connection = impl_->own.Connect();
  const Watchdog watchdog(connection, [&] {
    if (stop.stop_requested()) throw Cancellation();
  });
  // With the lake on the search path, a macro could stand in for any function.
  Result result = connection.Query("USE memory; SET lochan_stream_reads = 'drained'; " + sql);
  int64_t rows = result.rows_changed().value_or(0);
  while (!result.columns().empty() && result.Next()) ++rows;
  return rows;
} catch (const Error& error) {
  throw FailureOf(error);
}

std::unique_ptr<Answer> Databases::Start(const Query& query) try {
  return std::make_unique<RunningQuery>(impl_->queries, query);
} catch (const Error& error) {
  throw FailureOf(error);
}

void Databases::WorkFor(const Requester& requester, const EngineWork& work) {
  QueryEngine& engine = impl_->queries;
  const Seats::Seat seat(engine.seats(), RefusalAfterASecond());
  Connection connection = [&] {
    try {
      return engine.Connect(requester);
    } catch (const Error& error) {
      throw FailureOf(error);
    }
  }();
  const Deadline never(std::chrono::years(1), engine.is_stopping());
  const std::function<void()> check = [&] {
    never.Check();
    requester.check();
  };
  std::packaged_task task([&] { work(PrivateAccess::SessionOf(connection).database(), check); });
  RunYielding([&] { task(); });
  task.get_future().get();
}

QueryEngine& Databases::queries() const { return impl_->queries; }

void Databases::CancelQueries() { impl_->queries.is_stopping() = true; }

}  // namespace lochan::server
