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

Encoder EncoderBy(std::shared_ptr<RowWriter> writer, Result result) {
  return [writer = std::move(writer), rows = std::make_shared<Result>(std::move(result)),
          texts = std::vector<std::optional<std::string_view>>()](std::string& out) mutable {
    if (texts.empty()) {
      std::vector<RowWriter::Heading> headings;
      for (const auto& [name, type, is_numeric] : rows->columns())
        headings.push_back({name, type, is_numeric});
      writer->Begin(headings, out);
      texts.resize(headings.size());
    }
    if (!rows->Next()) {
      writer->Finish(out);
      return false;
    }
    for (size_t i = 0; i < texts.size(); ++i) texts[i] = rows->Text(i);
    writer->Add(texts, out);
    return true;
  };
}

Encoder EncoderOf(Result result, const Databases::Query& query) {
  const AnswerFormat format = query.format;
  if (format == AnswerFormat::kByWriter) return EncoderBy(query.writer, std::move(result));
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
        watchdog_(
            connection_,
            [this] {
              deadline_.Check();
              requester_.check();
            },
            std::string(query.sql)) {
    watchdog_.Run([&] {
      if (!query.reads.empty())
        connection_.Execute("SET lochan_stream_reads = " + QuoteText(query.reads));
      Result result = connection_.Query(query.sql);
      if (connection_.in_transaction()) {
        throw Error(ErrorKind::kInvalid,
                    "The transaction was left open, and so is rolled back. End it with COMMIT");
      }
      if (result.columns().empty()) {
        if (query.writer) query.writer->NoteCountOfChanges();
        result = connection_.Query("SELECT ?::BIGINT AS rows_changed",
                                   {result.rows_changed().value_or(0)});
      }
      encoder_ = EncoderOf(std::move(result), query);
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
  struct Own {
    Lake lake;
    Connection connection = lake.Connect();
  };

  explicit Impl(const Config& config)
      // Only one database can have a DuckDB file open.
      : is_shared(!config.is_page_alone &&
                  api::ParseLocation(config.lake).text.starts_with("duckdb:")),
        own(config.is_page_alone ? nullptr : OpenOwn(config)),
        queries(config, is_shared ? std::optional(own->lake) : std::nullopt) {}

  std::unique_ptr<Own> OpenOwn(const Config& config) const {
    return std::make_unique<Own>(
        is_shared
            ? OpenLake(config, config.drain_memory_bytes + config.query_memory_bytes, UsableCores())
            : OpenLake(config, config.drain_memory_bytes, UsableCores() / 2));
  }

  bool is_shared;
  std::unique_ptr<Own> own;
  QueryEngine queries;
};

Databases::Databases(const Config& config) try : impl_(std::make_unique<Impl>(config)) {
} catch (const Error& error) {
  throw FailureOf(error);
}

Databases::~Databases() = default;

duckdb::DatabaseInstance& Databases::own() const {
  return PrivateAccess::SessionOf(impl_->own->connection).database();
}

const char* Databases::alias() { return api::kAlias; }

int64_t Databases::Execute(const std::string& sql, const std::stop_token& stop) try {
  Connection connection = impl_->own->lake.Connect();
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
