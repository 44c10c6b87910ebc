#include "core/indexes.h"
#include "core/text.h"
#include "engine/errors.h"
#include "engine/functions/lake_function.h"
#include "engine/search/matching_ranges.h"
#include "engine/steward/table_text.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

// Those with a text index, or else the usual one of a log, or else all that hold text.
std::vector<std::string> ColumnsToSearch(const Call& call, const Table& table) {
  if (const auto named = call.NamedList("columns"); named && !named->empty())
    return ColumnsNamed(table, *named);
  std::vector<std::string> names;
  for (const IndexDefinition& index : IndexesOf(table)) {
    if (index.kind == IndexKind::kText)
      names.push_back(FindField(table.columns, index.column)->name);
  }
  if (!names.empty()) return names;
  for (const Column& column : table.columns) {
    if (!CanIndex(column.type, IndexKind::kText)) continue;
    if (FoldCase(column.name) == "body" || FoldCase(column.name) == "message") return {column.name};
    names.push_back(column.name);
  }
  if (names.empty() && !call.Argument(1).IsNull())
    Fail(ErrorKind::kInvalid, "\"{}\" has no column of text. Name one with columns =>", table.name);
  return names;
}

std::string RegexOfLiteral(std::string_view literal) {
  std::string regex;
  for (const char byte : literal) {
    if (std::string_view(R"(\^$.|?*+()[]{})").find(byte) != std::string_view::npos) regex += '\\';
    regex += byte;
  }
  return regex;
}

// By the clock of the column, or of UTC, whose arithmetic is many times quicker than a zone's.
std::string CountsOverTime(const std::string& matches, const Column& time, const Value& span) {
  const int64_t micros = Interval::GetMicro(span.GetValue<interval_t>());
  if (micros <= 0) Fail(ErrorKind::kInvalid, "count_by must be above zero");
  return std::format(
      "SELECT {0}(start) AS time, matches FROM (SELECT micros - (micros % {1} + {1}) % {1} AS "
      "start, count(*) AS matches "
      "FROM (SELECT epoch_us({2}) AS micros {3}) GROUP BY 1) ORDER BY 1",
      time.type.id == TypeId::kTimestampTz ? "make_timestamptz" : "make_timestamp", micros,
      Quote(time.name), matches);
}

std::string ExpandGrep(Call& call) {
  const auto table = RequireTable(call.transaction(), call.NamedText("schema"), call.Text(0));
  const bool takes_all = call.Argument(1).IsNull();
  const std::string pattern = takes_all ? "" : call.Text(1);
  const std::string regex = Quote(call.Flag("regex") ? pattern : RegexOfLiteral(pattern), '\'');
  const char* letters = call.Flag("ignore_case") ? "i" : "c";
  std::vector<std::string> tests;
  std::vector<std::string> marked;
  for (const std::string& name : ColumnsToSearch(call, *table)) {
    const std::string text = std::format("CAST({} AS VARCHAR)", Quote(name));
    tests.push_back(call.Flag("regex") || call.Flag("ignore_case")
                        ? std::format("regexp_matches({}, {}, '{}')", text, regex, letters)
                        : std::format("contains({}, {})", text, Quote(pattern, '\'')));
    marked.push_back(
        pattern.empty()
            ? std::format("translate({}, chr(2) || chr(3), '��')", text)
            : std::format(
                  R"(CASE WHEN {} THEN regexp_replace(translate({}, chr(2) || chr(3), '��'), {}, chr(2) || '\0' || chr(3), 'g{}') END)",
                  tests.back(), text, regex, letters));
  }
  const auto time_name = call.NamedText("time_column");
  const bool needs_time =
      time_name || call.Named("since") || call.Named("until") || call.Named("count_by");
  const Column* time = needs_time ? &RequireTimeColumn(*table, time_name) : TimeColumnOf(*table);
  std::string condition = takes_all ? "true" : "(" + Join(tests, " OR ") + ")";
  for (const auto& [name, sign] : {std::pair("since", ">="), std::pair("until", "<")}) {
    if (const auto bound = call.Named(name)) {
      condition += std::format(" AND {} {} ({})::TIMESTAMPTZ{}", Quote(time->name), sign,
                               bound->ToSQLString(),
                               time->type.id == TypeId::kTimestampTz ? "" : "::TIMESTAMP");
    }
  }
  std::string matches =
      std::format("FROM {} AS _rows WHERE {}", SqlName(call.transaction(), *table), condition);
  if (const auto span = call.Named("count_by")) return CountsOverTime(matches, *time, *span);
  const std::string time_sql = time != nullptr ? "_rows." + Quote(time->name) : "NULL::TIMESTAMP";
  const auto last = call.Named("last");
  const std::string order =
      time != nullptr ? " ORDER BY " + time_sql + (last ? " DESC NULLS LAST" : " ASC") : "";
  // So that only those are marked.
  if (last)
    matches = std::format("FROM ({}{} LIMIT {}) AS _rows", matches, order, last->ToString());
  const std::string line =
      std::format("{}{} AS time, concat_ws(' ', {}) AS line", call.Flag("all_columns") ? "*, " : "",
                  time_sql, marked.empty() ? "NULL" : Join(marked, ", "));
  return std::format("SELECT {} {}{}", call.Flag("marked") ? line : "*", matches, order);
}

void GiveMatchingRanges(Call& call) {
  constexpr int64_t kUsualMostRanges = 100;
  const auto table = RequireTable(call.transaction(), call.NamedText("schema"), call.Text(0));
  RequireAllRows(call.transaction(), *table);
  const auto time_name = call.NamedText("time_column");
  const Column* time = time_name ? &RequireTimeColumn(*table, time_name) : TimeColumnOf(*table);
  const int64_t most =
      call.Named("max_ranges").value_or(Value(kUsualMostRanges)).GetValue<int64_t>();
  if (most < 1) Fail(ErrorKind::kInvalid, "max_ranges must be at least 1");
  const Dialect dialect = ParseDialect(call.NamedText("dialect").value_or("spark"));
  const MatchingRanges found =
      FindMatchingRanges(call.transaction(), table, call.Text(1), time, most);
  call.Emit({time != nullptr ? Value(PredicateSql(found, *time, dialect)) : Value(),
             time != nullptr ? Value(std::ssize(found.times)) : Value(), ListValueOf(found.files),
             Value::BOOLEAN(found.has_inlined_rows), call.transaction().snapshot().id.value});
}

}  // namespace

std::vector<LakeFunction> NeedleFunctions() {
  const LogicalType text = LogicalType::VARCHAR;
  const LogicalType flag = LogicalType::BOOLEAN;
  const LogicalType count = LogicalType::BIGINT;
  const LogicalType time = LogicalType::ANY;  // DuckDB would read a text in UTC.
  return {
      {.name = "lochan_grep",
       .arguments = {text, text},
       .named = {{"schema", text},
                 {"columns", LogicalType::ANY},
                 {"regex", flag},
                 {"ignore_case", flag},
                 {"marked", flag},
                 {"all_columns", flag},
                 {"last", LogicalType::UINTEGER},
                 {"count_by", LogicalType::INTERVAL},
                 {"since", time},
                 {"until", time},
                 {"time_column", text}},
       .expand = ExpandGrep},
      {.name = "lochan_matching_ranges",
       .arguments = {text, text},
       .named = {{"schema", text}, {"time_column", text}, {"dialect", text}, {"max_ranges", count}},
       .columns = {{"predicate", text},
                   {"ranges", count},
                   {"files", LogicalType::LIST(text)},
                   {"has_inlined_rows", flag},
                   {"snapshot_id", count}},
       .run = GiveMatchingRanges,
       .runs_sql = true}};
}

}  // namespace lochan::engine
