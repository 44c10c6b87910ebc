// Turns DuckDB's errors into the public Error.

#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "duckdb/common/error_data.hpp"
#include "duckdb/main/client_context.hpp"
#include "engine/embed/placed_error.h"

namespace lochan::embed {

PlacedError Translate(const duckdb::ErrorData& error);

// For the failure of a statement that ran in `context`. DuckDB strips the kind from a failed
// commit's error; this puts it back, provided that WatchCommits was called on the context.
PlacedError Translate(const duckdb::ErrorData& error, duckdb::ClientContext& context);
void WatchCommits(duckdb::ClientContext& context);

// Runs `body`, and lets no exception out but the public Error.
template <typename Body>
auto Translating(const Body& body) {
  try {
    return body();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& exception) {
    throw Translate(duckdb::ErrorData(exception));
  }
}

// Throws if `sql` has a NUL, at which DuckDB's parser would stop: perhaps just before a WHERE.
std::string CheckedSql(std::string_view sql);

}  // namespace lochan::embed
