#include "engine/search/matching_ranges.h"

#include "core/text.h"
#include "engine/attach/inner_sql.h"
#include "engine/errors.h"
#include "engine/parallel.h"
#include "engine/scan/scan_function.h"
#include "engine/scan/table_scan.h"
#include "engine/search/narrowing.h"
#include "engine/steward/table_text.h"
#include "engine/streams/hot_scan.h"

namespace lochan::engine {
namespace {

using Span = MatchingRanges::Span;

// As a scan would have it. Empty if the planner sees that no row can meet it.
std::optional<Predicate> PredicateOfSql(LakeTransaction& transaction, const Table& table,
                                        const std::string& condition) {
  const std::string sql = ExpressionSql(condition);
  InnerSql inner(transaction.client(), InnerSql::Lakes::kInCallersTransaction);
  const auto plan = inner.context().ExtractPlan(
      std::format("FROM {} WHERE {}", SqlName(transaction, table), sql));
  // A plan that forks has a subquery, and scans whose filters are not about our rows.
  const LogicalOperator* source = plan.get();
  while (source->children.size() == 1) source = source->children[0].get();
  if (source->type == LogicalOperatorType::LOGICAL_EMPTY_RESULT) return std::nullopt;
  const auto* get = dynamic_cast<const LogicalGet*>(source);
  const auto* scan = get != nullptr ? dynamic_cast<ScanBinding*>(get->bind_data.get()) : nullptr;
  return scan != nullptr && scan->table->id == table.id ? scan->filters.predicate : Predicate();
}

void AddRange(const ValueRange& range, MatchingRanges& found) {
  const auto micros = [](const std::optional<Scalar>& bound, int round_up, int64_t none) {
    if (!bound) return none;
    const Int128 nanos = std::get<Int128>(*bound) + round_up;
    const Int128 whole = (nanos / 1000) - (nanos % 1000 < 0 ? 1 : 0);
    return static_cast<int64_t>(std::clamp<Int128>(whole, INT64_MIN, INT64_MAX));
  };
  found.may_lack_time |= range.may_be_null;
  if (range.may_be_ordinary)
    found.times.push_back({micros(range.min, 0, INT64_MIN), micros(range.max, 999, INT64_MAX)});
}

int64_t NanosPerTick(TypeId type) {
  static const std::map<TypeId, int64_t> kUnusual = {{TypeId::kDate, 86'400'000'000'000},
                                                     {TypeId::kTimestampS, 1'000'000'000},
                                                     {TypeId::kTimestampMs, 1'000'000},
                                                     {TypeId::kTimestampNs, 1}};
  const auto found = kUnusual.find(type);
  return found == kUnusual.end() ? 1000 : found->second;
}

void IncludeTimes(Vector& times, idx_t count, TypeId type, ValueRange& all) {
  times.Flatten(count);
  const int64_t unit = NanosPerTick(type);
  for (idx_t row = 0; row < count; ++row) {
    if (FlatVector::IsNull(times, row)) {
      all.may_be_null = true;
      continue;
    }
    const int64_t ticks = type == TypeId::kDate ? FlatVector::GetData<int32_t>(times)[row]
                                                : FlatVector::GetData<int64_t>(times)[row];
    ValueRange one = RangeOf(Scalar(Int128{ticks} * unit));
    if (ticks == INT64_MAX) one.max.reset();
    if (ticks <= -INT64_MAX) one.min.reset();
    Include(all, one);
  }
}

// The closest become one.
void Coalesce(std::vector<Span>& spans, size_t most) {
  std::ranges::sort(spans, {}, &Span::first);
  const auto join = [&](Int128 widest_gap) {
    std::vector<Span> joined;
    for (const Span& span : spans) {
      if (joined.empty() || Int128{span.first} - joined.back().last > widest_gap)
        joined.push_back(span);
      joined.back().last = std::max(joined.back().last, span.last);
    }
    spans = std::move(joined);
  };
  join(0);
  if (spans.size() <= most) return;
  std::vector<Int128> gaps;
  for (size_t i = 1; i < spans.size(); ++i)
    gaps.push_back(Int128{spans[i].first} - spans[i - 1].last);
  std::ranges::sort(gaps);
  join(gaps[spans.size() - most - 1]);
}

// Empty beyond the years that every engine can write, and compare with the column.
std::optional<std::string> TimeLiteralOf(int64_t micros, const Column& time, Dialect dialect) {
  using namespace std::chrono;
  const Instant instant{microseconds(micros)};
  const auto [first, end] =
      time.type.id == TypeId::kTimestampNs ? std::pair(1678, 2262) : std::pair(1600, 9999);
  if (instant < sys_days(year(first) / 1 / 1) || instant >= sys_days(year(end) / 1 / 1))
    return std::nullopt;
  if (time.type.id == TypeId::kDate) return std::format("DATE '{:%F}'", floor<days>(instant));
  if (time.type.id == TypeId::kTimestampTz)
    return std::format("{} '{:%F %T}+00:00'",
                       dialect == Dialect::kDuckDb ? "TIMESTAMPTZ" : "TIMESTAMP", instant);
  return std::format("{} '{:%F %T}'", dialect == Dialect::kSpark ? "TIMESTAMP_NTZ" : "TIMESTAMP",
                     instant);
}

}  // namespace

MatchingRanges FindMatchingRanges(LakeTransaction& transaction,
                                  const std::shared_ptr<const Table>& table,
                                  const std::string& condition, const Column* time,
                                  size_t most_spans) {
  // Beyond so many groups, their files' own bounds must do.
  constexpr size_t kMostGroupsRead = 1000;
  ClientContext& context = transaction.client();
  MatchingRanges found;
  const auto predicate = PredicateOfSql(transaction, *table, condition);
  if (!predicate) return found;
  TableState state = transaction.ReadMatching(table, std::nullopt, *predicate);
  const FileEntries files = transaction.Prune(state, *predicate);
  Narrowing narrowing = Narrow(transaction, *table, files, *predicate);
  narrowing.groups.resize(files.size());
  const auto hot = HotScan::Of(transaction, table, std::nullopt);
  std::vector<CursorMaker> hot_pieces = hot ? hot->Open(*predicate) : std::vector<CursorMaker>();
  found.has_inlined_rows = state.contents.CountInlined() > 0 || !hot_pieces.empty();

  FileEntries whole;
  std::vector<std::pair<const FileEntry*, RowRange>> groups;
  for (size_t i = 0; const auto& ranges : narrowing.groups) {
    const auto& file = files[i++];
    if (ranges && ranges->empty()) continue;
    found.files.push_back(file->data.path.Under(table->folder));
    if (!ranges || groups.size() + ranges->size() > kMostGroupsRead) {
      whole.push_back(file);
      continue;
    }
    for (const RowRange& range : *ranges) groups.emplace_back(file.get(), range);
  }
  if (time == nullptr) return found;

  const size_t place = time - table->columns.data();
  std::vector<ValueRange> ranges(groups.size() + 1,
                                 {.may_be_null = false, .may_be_ordinary = false});
  ForEachInParallel(context, "Reading times", groups.size(), [&](size_t i) {
    OpenColumn(context, {table}, place, groups[i].first->data)
        ->ReadGroup(groups[i].second.first, [&](Vector& times, idx_t count) {
          IncludeTimes(times, count, time->type.id, ranges[i]);
        });
  });
  state.contents.files.clear();
  TableScan outside_files(MakeScanSpec(std::move(state), {ColumnIndex(place)}), {});
  outside_files.Append(std::move(hot_pieces));
  outside_files.ForEach(context, [&](DataChunk& rows) {
    IncludeTimes(rows.data[0], rows.size(), time->type.id, ranges.back());
  });
  std::ranges::move(transaction.Ranges(*table, time->id, whole), std::back_inserter(ranges));
  for (const ValueRange& range : ranges) AddRange(range, found);
  Coalesce(found.times, most_spans);
  return found;
}

Dialect ParseDialect(const std::string& name) {
  constexpr std::array<std::string_view, 3> kNames = {"spark", "trino", "duckdb"};
  const auto* found = std::ranges::find(kNames, FoldCase(name));
  if (found == kNames.end())
    Fail(ErrorKind::kInvalid, "The dialect is 'spark', 'trino' or 'duckdb'");
  return static_cast<Dialect>(found - kNames.begin());
}

std::string PredicateSql(const MatchingRanges& ranges, const Column& time, Dialect dialect) {
  const std::string column = Quote(time.name, dialect == Dialect::kSpark ? '`' : '"');
  std::vector<std::string> choices;
  for (const Span& span : ranges.times) {
    const auto first = TimeLiteralOf(span.first, time, dialect);
    const auto last = TimeLiteralOf(span.last, time, dialect);
    if (first && last) {
      choices.push_back(std::format("{} BETWEEN {} AND {}", column, *first, *last));
    } else if (first || last) {
      choices.push_back(std::format(
          "{} {} {}", column, first ? ">=" : "<=", first ? first.value_or("") : last.value_or("")));
    } else {
      choices.push_back(column + " IS NOT NULL");
    }
  }
  if (ranges.may_lack_time) choices.push_back(column + " IS NULL");
  return choices.empty() ? "false" : "(" + Join(choices, " OR ") + ")";
}

}  // namespace lochan::engine
