#include "core/text.h"
#include "engine/errors.h"
#include "engine/events/eql.h"
#include "engine/functions/lake_function.h"
#include "engine/steward/table_text.h"

namespace lochan::engine {
namespace {

std::optional<std::string> NamedExpression(const Call& call, const char* name) {
  const auto text = call.NamedText(name);
  return text ? std::optional(ExpressionSql(*text)) : std::nullopt;
}

// A column's name as it is, or else SQL.
EventKey KeyOf(const Table& table, const std::string& text) {
  const Column* column = FindColumnNamed(table, text);
  return column != nullptr ? EventKey{Quote(column->name), column->name}
                           : EventKey{ExpressionSql(text), text};
}

std::vector<EventKey> KeysOf(const Call& call, const Table& table) {
  std::vector<EventKey> keys;
  for (const std::string& text : call.NamedList("by").value_or(std::vector<std::string>()))
    keys.push_back(KeyOf(table, text));
  return keys;
}

std::optional<std::chrono::microseconds> NamedSpan(const Call& call, const char* name) {
  const auto value = call.Named(name);
  if (!value) return std::nullopt;
  const int64_t micros = Interval::GetMicro(value->GetValue<interval_t>());
  if (micros < 0) Fail(ErrorKind::kInvalid, "{} cannot be negative", name);
  return std::chrono::microseconds(micros);
}

EventSource SourceOf(const Call& call, const Table& table) {
  EventSource source{SqlName(call.transaction(), table), &table,
                     &RequireTimeColumn(table, call.NamedText("time_column"))};
  source.filter = NamedExpression(call, "filter").value_or(source.filter);
  if (const auto text = call.NamedText("tiebreaker")) source.tiebreaker = KeyOf(table, *text).sql;
  return source;
}

Sequence SequenceOfSteps(const Call& call, const Table& table) {
  const std::vector<EventKey> keys = KeysOf(call, table);
  Sequence sequence{.longest_span = NamedSpan(call, "maxspan")};
  for (const std::string& step : TextsOf(call.Argument(1)))
    sequence.steps.push_back({ExpressionSql(step), keys});
  if (sequence.steps.size() < 2 || sequence.steps.size() > kMostSteps)
    Fail(ErrorKind::kInvalid, "A sequence has from 2 to {} steps", kMostSteps);
  if (const auto until = NamedExpression(call, "until")) sequence.until = {*until, keys};
  return sequence;
}

std::string ExpandSequence(Call& call) {
  const auto table = RequireTable(call.transaction(), call.NamedText("schema"), call.Text(0));
  if (call.Argument(1).type().id() == LogicalTypeId::LIST)
    return SequenceSql(SourceOf(call, *table), SequenceOfSteps(call, *table));
  if (call.Has("by") || call.Has("maxspan") || call.Has("until"))
    Fail(ErrorKind::kInvalid,
         "An EQL text has its own by, maxspan and until. Or give a list of steps");
  return SequenceSql(
      SourceOf(call, *table),
      ParseEqlSequence(call.Text(1), *table,
                       call.NamedText("category_column").value_or("event.category")));
}

std::string ExpandTransaction(Call& call) {
  constexpr int64_t kMostEvents = 1'000'000;
  const auto table = RequireTable(call.transaction(), call.NamedText("schema"), call.Text(0));
  Grouping grouping{KeysOf(call, *table), NamedExpression(call, "startswith"),
                    NamedExpression(call, "endswith"), NamedSpan(call, "maxspan"),
                    NamedSpan(call, "maxpause")};
  grouping.keeps_evicted = call.Flag("keepevicted");
  if (const auto most = call.Named("maxevents")) {
    grouping.most_events = most->GetValue<int64_t>();
    if (grouping.most_events < 1 || grouping.most_events > kMostEvents)
      Fail(ErrorKind::kInvalid, "maxevents must be from 1 to {}", kMostEvents);
  }
  return TransactionSql(SourceOf(call, *table), grouping);
}

}  // namespace

std::vector<LakeFunction> EventFunctions() {
  const LogicalType text = LogicalType::VARCHAR;
  const auto with = [&](named_parameter_type_map_t named) {
    for (const char* name : {"schema", "time_column", "tiebreaker", "filter"}) named[name] = text;
    named["by"] = LogicalType::ANY;
    named["maxspan"] = LogicalType::INTERVAL;
    return named;
  };
  return {{.name = "lochan_sequence",
           .arguments = {text, LogicalType::ANY},
           .named = with({{"until", text}, {"category_column", text}}),
           .expand = ExpandSequence},
          {.name = "lochan_transaction",
           .arguments = {text},
           .named = with({{"startswith", text},
                          {"endswith", text},
                          {"maxpause", LogicalType::INTERVAL},
                          {"maxevents", LogicalType::BIGINT},
                          {"keepevicted", LogicalType::BOOLEAN}}),
           .expand = ExpandTransaction}};
}

}  // namespace lochan::engine
