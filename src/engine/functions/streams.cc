#include "core/access.h"
#include "core/datasets.h"
#include "core/text.h"
#include "engine/attach/request.h"
#include "engine/errors.h"
#include "engine/functions/lake_function.h"
#include "engine/functions/stream_nodes.h"
#include "engine/settings.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

struct PartitionTally {
  std::pair<int64_t, int64_t> drained;  // Rows, and the late ones.
  int64_t hot_rows = 0;
  int64_t hot_late_rows = 0;
  Instant last_arrival;
};

std::map<StreamPartition, PartitionTally> TallyDataset(const HotView& view,
                                                       const std::string& dataset,
                                                       SnapshotId snapshot) {
  std::map<StreamPartition, PartitionTally> tallies;
  for (const DrainedRange& range : view.reading().records().ranges) {
    if (range.snapshot > snapshot || range.lane.partition.dataset != dataset) continue;
    PartitionTally& tally = tallies[range.lane.partition];
    tally.drained = std::max(tally.drained, {range.rows, range.late_rows});
    tally.last_arrival = std::max(tally.last_arrival, range.last_arrival);
  }
  for (const stream::Piece& piece : view.reading().PiecesOf(dataset)) {
    PartitionTally& tally = tallies[piece.lane.partition];
    tally.hot_rows += piece.rows;
    tally.hot_late_rows += piece.times.late_rows;
    tally.last_arrival = std::max(tally.last_arrival, piece.last_arrival);
  }
  return tallies;
}

void ListFreshness(Call& call) {
  const HotView& view = PresentHotView(call);
  const auto definitions = call.transaction().definitions();
  std::map<std::string, Reach> datasets;
  for (const auto& [id, table] : definitions->tables()) {
    if (IsDataset(*table))
      datasets[DatasetName(*definitions, *table)] = call.transaction().ReadingReach(*table);
  }
  for (const auto& [dataset, reach] : datasets) {
    const auto marks = view.reading().WatermarksOf(dataset).value_or(stream::Reading::Watermarks());
    std::vector<std::string> gaps;
    for (const HotView::Gap& gap : view.GapsOf(dataset)) gaps.push_back(gap.description);
    const auto emit = [&](const Value& tenant, const Value& shard, const PartitionTally& tally) {
      call.Emit({dataset, tenant, shard, TimeOrNull(marks.readable), TimeOrNull(marks.drained),
                 TimeOrNull(tally.last_arrival), tally.drained.first + tally.hot_rows,
                 tally.hot_rows, tally.drained.second + tally.hot_late_rows,
                 gaps.empty() ? Value() : Value(Join(gaps, ". "))});
    };
    auto tallies = TallyDataset(view, dataset, call.transaction().snapshot().id);
    std::erase_if(tallies, [&](const auto& tally) { return !reach.Includes(tally.first.tenant); });
    for (const auto& [partition, tally] : tallies) emit(partition.tenant, partition.shard, tally);
    if (tallies.empty()) emit(Value(), Value(), {});
  }
}

std::string AbsenceQuery(Call& call) {
  const std::string dataset = DatasetName(call.Text(0));
  if (call.Argument(1).IsNull() || call.Argument(2).IsNull())
    Fail(ErrorKind::kInvalid, "The ends of the range cannot be NULL");
  const Instant from = InstantFrom(call.context(), call.Argument(1));
  const Instant until = InstantFrom(call.context(), call.Argument(2));
  const auto events = FindDataset(*call.transaction().definitions(), dataset);
  if (!events)
    Fail(ErrorKind::kNotFound, "There is no dataset {}. lochan_freshness() lists them", dataset);
  if (until < from) Fail(ErrorKind::kInvalid, "The range ends before it begins");

  const HotView& view = PresentHotView(call);
  const auto marks = view.reading().WatermarksOf(dataset).value_or(stream::Reading::Watermarks());
  const bool sees_hot = StreamReadsOf(call.context()) != StreamReads::kDrained;
  const bool is_known =
      (sees_hot ? marks.readable : marks.drained) >= until &&
      std::ranges::none_of(view.reading().records().losses, [&](const StreamLoss& loss) {
        return loss.from < until && loss.until >= from;
      });
  const auto literal = [](Instant time) { return ToValue(time).ToSQLString(); };
  const auto [schema, table] = SchemaAndTableOf(dataset);
  const auto tenant = call.NamedText("tenant");
  // Or rows that the caller may not see would pass for absent.
  if (tenant && !call.transaction().ReadingReach(*events).Includes(*tenant))
    RefuseWithout({Right::kRead, schema, table, tenant});
  // Without a node, a complete read would fail, where the answer is only unknown.
  const bool lacks_node = std::ranges::any_of(
      view.GapsOf(dataset), [&](const HotView::Gap& gap) { return gap.since < until; });
  const std::string at =
      lacks_node && StreamReadsOf(call.context()) == StreamReads::kComplete
          ? std::format(" AT (VERSION => {})", call.transaction().snapshot().id.value)
          : "";
  return std::format(
      "SELECT CASE WHEN EXISTS (FROM {0}.{1}.{2}{8} WHERE {3} >= {4} AND {3} < {5}{6}) THEN false "
      "WHEN {7} THEN true END AS absent",
      Quote(call.transaction().catalog().GetName()), Quote(schema), Quote(table), kReceivedColumn,
      literal(from), literal(until),
      tenant ? std::format(" AND {} = {}", kTenantColumn, Value(*tenant).ToSQLString()) : "",
      is_known, at);
}

}  // namespace

std::vector<LakeFunction> StreamFunctions() {
  const LogicalType text = LogicalType::VARCHAR;
  const LogicalType count = LogicalType::BIGINT;
  const LogicalType time = LogicalType::TIMESTAMP_TZ;
  return {{.name = "lochan_freshness",
           .columns = {{"dataset", text},
                       {"tenant", text},
                       {"shard", count},
                       {"watermark", time},
                       {"drained_through", time},
                       {"last_arrival", time},
                       {"total_rows", count},
                       {"hot_rows", count},
                       {"late_rows", count},
                       {"missing", text}},
           .run = ListFreshness},
          {.name = "lochan_absent",
           .arguments = {text, LogicalType::ANY, LogicalType::ANY},
           .named = {{"tenant", text}},
           .expand = AbsenceQuery}};
}

}  // namespace lochan::engine
