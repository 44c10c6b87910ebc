#pragma once

#include "engine/attach/transaction.h"

// Where a table's rows that meet a condition may be, for an engine that cannot use its indexes.
namespace lochan::engine {

struct MatchingRanges {
  // Both ends are included. They are in microseconds, in order, and apart.
  struct Span {
    int64_t first = INT64_MIN;
    int64_t last = INT64_MAX;
  };
  std::vector<Span> times;
  bool may_lack_time = false;
  std::vector<std::string> files;
  bool has_inlined_rows = false;
};

// `condition` is SQL. `time` may be null.
MatchingRanges FindMatchingRanges(LakeTransaction& transaction,
                                  const std::shared_ptr<const Table>& table,
                                  const std::string& condition, const Column* time,
                                  size_t most_spans);

enum class Dialect : uint8_t { kSpark, kTrino, kDuckDb };
Dialect ParseDialect(const std::string& name);
std::string PredicateSql(const MatchingRanges& ranges, const Column& time, Dialect dialect);

}  // namespace lochan::engine
