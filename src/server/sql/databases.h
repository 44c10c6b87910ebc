#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "server/config.h"
#include "server/sql/requester.h"
#include "server/sql/row_writer.h"

namespace duckdb {
class DatabaseInstance;
}

// The server's use of SQL. Every failure here is a Failure.
namespace lochan::server {

class QueryEngine;

enum class AnswerFormat : uint8_t { kJson, kJsonLines, kCsv, kArrow, kByWriter };

// A caller's result, which is computed as it is read.
class Answer {
 public:
  virtual ~Answer() = default;

  // Until `out` has at least so many. False once that was the last.
  virtual bool AppendUpTo(size_t bytes, std::string& out) = 0;
  // What an `available` read may have missed.
  virtual std::vector<std::string> TakeGaps() = 0;
};

// Whether the lake is certain to have no live token, or not to exist. It makes and changes nothing.
bool LacksTokens(const Config& config);

// The lake, opened once for the server's own work and once for callers' queries, so that those
// can neither take the drain's memory nor spoil its database. Safe to use from any thread.
class Databases {
 public:
  explicit Databases(const Config& config);
  ~Databases();

  // `lochan ui` has none, and so may call neither this nor Execute().
  duckdb::DatabaseInstance& own() const;
  static const char* alias();

  // Of the server's own, which sees only drained rows and must name the lake in full. Gives how
  // many rows it changed or gave.
  int64_t Execute(const std::string& sql, const std::stop_token& stop);

  struct Query {
    std::string_view sql;
    AnswerFormat format = AnswerFormat::kJson;
    std::shared_ptr<RowWriter> writer;
    std::string reads;  // A value of lochan_stream_reads, if not the default.
    Requester requester;
  };
  std::unique_ptr<Answer> Start(const Query& query);
  // Runs `work` as a query is run, but with no timeout. It is given the database, and a check that
  // throws once it is to stop.
  using EngineWork = std::function<void(duckdb::DatabaseInstance&, const std::function<void()>&)>;
  void WorkFor(const Requester& requester, const EngineWork& work);
  // For a RemoteConnection.
  QueryEngine& queries() const;
  // Those that are running, and any later.
  void CancelQueries();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace lochan::server
