#pragma once

#include <optional>

#include "catalog/commit/commit.h"
#include "engine/duckdb.h"

// What SET can change.
namespace lochan::engine {

void RegisterSettings(DBConfig& config);

// It holds on to `context`, whose interruption cancels a wait.
Patience PatienceOf(ClientContext& context);
// All but the inlining limit, which depends on the table.
CommitPolicy CommitPolicyOf(ClientContext& context);

SummaryPolicy SummaryPolicyOf(ClientContext& context);

// Which rows of a stream a query sees.
enum class StreamReads : uint8_t {
  kComplete,   // All that were acknowledged, or it fails.
  kAvailable,  // All that can be had.
  kDrained,    // Those in the lake.
};
StreamReads StreamReadsOf(ClientContext& context);

bool UsesIndexes(ClientContext& context);
int64_t DefaultInlineLimit(ClientContext& context);
bool WritesDeletionVectors(ClientContext& context);
std::optional<int64_t> TargetFileBytes(ClientContext& context);

// Reads a number of bytes, with or without a unit such as MB or KiB.
int64_t ParseByteCount(const std::string& text);

}  // namespace lochan::engine
