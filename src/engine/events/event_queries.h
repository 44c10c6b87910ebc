#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/definitions.h"

// The SQL behind event queries. Conditions and keys are SQL expressions, each in brackets.
namespace lochan::engine {

struct EventSource {
  std::string table_sql;
  const Table* table = nullptr;
  const Column* time = nullptr;
  std::string filter = "true";
  std::string tiebreaker = "NULL";
};

struct EventKey {
  std::string sql;
  std::string name;  // Of its column in the result.
  bool may_be_null = false;
};

struct Sequence {
  struct Step {
    std::string condition;
    std::vector<EventKey> keys;  // As many as each other step has.
  };
  std::vector<Step> steps;
  std::optional<Step> until;
  std::optional<std::chrono::microseconds> longest_span;
};
inline constexpr size_t kMostSteps = 100;

struct Grouping {
  std::vector<EventKey> keys;
  std::optional<std::string> starts_with;
  std::optional<std::string> ends_with;
  std::optional<std::chrono::microseconds> longest_span;
  std::optional<std::chrono::microseconds> longest_pause;
  std::optional<int64_t> most_events;
  bool keeps_evicted = false;
};

std::string SequenceSql(const EventSource& source, const Sequence& sequence);
std::string TransactionSql(const EventSource& source, const Grouping& grouping);

}  // namespace lochan::engine
