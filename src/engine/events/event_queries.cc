#include "engine/events/event_queries.h"

#include <algorithm>
#include <array>
#include <format>

#include "core/text.h"
#include "engine/events/matchers.h"

namespace lochan::engine {
namespace {

// One way in which a row may take part.
struct Part {
  std::string role;
  std::string condition;
  std::vector<EventKey> keys;
};

bool IsInNanoseconds(const EventSource& source) {
  return source.time->type.id == TypeId::kTimestampNs;
}

std::string SpanSql(const EventSource& source,
                    const std::optional<std::chrono::microseconds>& span) {
  if (!span) return "NULL";
  const Int128 ticks = Int128{span->count()} * (IsInNanoseconds(source) ? 1000 : 1);
  return std::to_string(static_cast<int64_t>(std::min<Int128>(ticks, INT64_MAX)));
}

std::string PartSql(const Part& part) {
  std::string keys = "'k': 0";
  std::string condition = part.condition;
  for (size_t i = 0; i < part.keys.size(); ++i) {
    keys += std::format(", 'k{}': {}", i, part.keys[i].sql);
    if (!part.keys[i].may_be_null)
      condition += std::format(" AND {} IS NOT NULL", part.keys[i].sql);
  }
  return std::format("{{'role': ({})::INTEGER, 'is_met': {}, 'key': {{{}}}}}", part.role, condition,
                     keys);
}

std::string NameInResult(const EventKey& key) {
  constexpr std::array<std::string_view, 6> kTaken = {"started_at",  "ended_at",  "duration",
                                                      "event_count", "is_closed", "events"};
  return std::ranges::count(kTaken, FoldCase(key.name)) > 0 ? key.name + "_key" : key.name;
}

// Without a zone, whose days are not all as long.
std::string PlainTimeSql(const EventSource& source, const std::string& time) {
  if (source.time->type.id == TypeId::kTimestampTz)
    return std::format("make_timestamp(epoch_us({}))", time);
  return source.time->type.id == TypeId::kDate ? time + "::TIMESTAMP" : time;
}

// The conditions stand in the scan's own filter too, where an index can serve them.
std::string MatchesSql(const EventSource& source, const std::vector<Part>& parts,
                       std::string_view order, std::string_view rules) {
  std::vector<std::string> fields;
  for (const Column& column : source.table->columns)
    fields.push_back(std::format("{0} := {0}", Quote(column.name)));
  std::vector<std::string> ways;
  std::vector<std::string> conditions;
  for (const Part& part : parts) {
    ways.push_back(PartSql(part));
    conditions.push_back(part.condition);
  }
  const std::string rows = std::format(
      "SELECT unnest([{0}]) AS _part, {1} AS _at, {2} AS _tie, rowid AS _row, struct_pack({3}) AS "
      "_event FROM {4} WHERE {5} AND ({6}) AND isfinite({1})",
      Join(ways, ", "), Quote(source.time->name), source.tiebreaker, Join(fields, ", "),
      source.table_sql, source.filter, Join(conditions, " OR "));
  const std::string ordered = std::format(
      "SELECT create_sort_key(_part.key, 'ASC NULLS LAST') AS _key, {}(_at) AS _ticks, _part.role "
      "AS _role, {{'key': _part.key, 'at': _at, 'event': _event}} FROM ({}) WHERE _part.is_met "
      "ORDER BY _key ASC, {}",
      IsInNanoseconds(source) ? "epoch_ns" : "epoch_us", rows, order);
  std::string keys;
  for (size_t i = 0; i < parts[0].keys.size(); ++i)
    keys += std::format("events[1].key.k{} AS {}, ", i, Quote(NameInResult(parts[0].keys[i])));
  return std::format(
      "SELECT {}events[1].at AS started_at, events[-1].at AS ended_at, {} - {} AS duration, "
      "len(events) AS event_count, is_closed, list_transform(events, lambda one: one.event) AS "
      "events FROM (SELECT events, is_closed FROM system.main.lochan_match_events(({}), {}))",
      keys, PlainTimeSql(source, "events[-1].at"), PlainTimeSql(source, "events[1].at"), ordered,
      rules);
}

}  // namespace

std::string SequenceSql(const EventSource& source, const Sequence& sequence) {
  std::vector<Part> parts;
  parts.reserve(sequence.steps.size() + 1);
  for (const auto& [condition, keys] : sequence.steps)
    parts.push_back({std::to_string(SequenceMatcher::RoleOfStep(parts.size())), condition, keys});
  if (const auto& until = sequence.until)
    parts.push_back({std::to_string(SequenceMatcher::kUntilRole), until->condition, until->keys});
  return std::format(
      "SELECT * EXCLUDE (is_closed) FROM ({})",
      MatchesSql(source, parts, "_ticks ASC, _tie ASC NULLS LAST, _role DESC, _row ASC NULLS LAST",
                 std::format("steps := {}, span := {}", sequence.steps.size(),
                             SpanSql(source, sequence.longest_span))));
}

std::string TransactionSql(const EventSource& source, const Grouping& grouping) {
  constexpr int64_t kUsualMostEvents = 1000;
  std::string role = "0";
  int32_t roles = 0;
  for (const auto& [condition, bit] :
       {std::pair(grouping.starts_with, TransactionMatcher::kStartRole),
        std::pair(grouping.ends_with, TransactionMatcher::kEndRole)}) {
    if (!condition) continue;
    role += std::format(" + CASE WHEN {} THEN {} ELSE 0 END", *condition, bit);
    roles |= bit;
  }
  // Splunk evicts nothing unless something can close a transaction.
  const bool gives_all =
      grouping.keeps_evicted || !(grouping.starts_with || grouping.longest_span ||
                                  grouping.longest_pause || grouping.most_events);
  return std::format(
      "FROM ({}) WHERE is_closed OR {}",
      MatchesSql(source, {{role, "true", grouping.keys}},
                 "_ticks DESC, _tie DESC NULLS FIRST, _row DESC NULLS FIRST",
                 std::format("roles := {}, span := {}, pause := {}, most_events := {}", roles,
                             SpanSql(source, grouping.longest_span),
                             SpanSql(source, grouping.longest_pause),
                             grouping.most_events.value_or(kUsualMostEvents))),
      gives_all);
}

}  // namespace lochan::engine
