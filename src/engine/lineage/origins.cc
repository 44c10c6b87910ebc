#include "engine/lineage/origins.h"

#include "core/text.h"
#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "duckdb/planner/logical_operator_visitor.hpp"
#include "duckdb/planner/operator/logical_aggregate.hpp"
#include "duckdb/planner/operator/logical_cte.hpp"
#include "duckdb/planner/operator/logical_cteref.hpp"
#include "duckdb/planner/operator/logical_dependent_join.hpp"
#include "duckdb/planner/operator/logical_expression_get.hpp"
#include "duckdb/planner/operator/logical_join.hpp"
#include "duckdb/planner/operator/logical_pivot.hpp"
#include "duckdb/planner/operator/logical_set_operation.hpp"
#include "duckdb/planner/operator/logical_unnest.hpp"
#include "duckdb/planner/operator/logical_window.hpp"
#include "engine/feed/feed_functions.h"
#include "engine/outside/outside_scan.h"
#include "engine/scan/scan_function.h"

namespace lochan::engine {
namespace {

// The first argument of a function such as read_csv, or the files of a COPY.
vector<Value> PathsReadBy(const LogicalGet& get) {
  const std::string& name = get.function.name;
  if (!name.starts_with("read_") && name != "parquet_scan") return {};
  if (!get.parameters.empty()) {
    const Value& given = get.parameters[0];
    if (given.IsNull()) return {};
    return given.type().id() == LogicalTypeId::LIST ? ListValue::GetChildren(given)
                                                    : vector<Value>{given};
  }
  vector<Value> paths;
  if (const auto* copy = dynamic_cast<const MultiFileBindData*>(get.bind_data.get())) {
    for (const OpenFileInfo& file : copy->file_list->GetDisplayFileList())
      paths.emplace_back(file.path);
  }
  return paths;
}

std::vector<LineageSource> FilesReadBy(const LogicalGet& get) {
  constexpr size_t kMostNamedFiles = 16;
  const vector<Value> paths = PathsReadBy(get);
  std::vector<LineageSource> files;
  for (const Value& path : paths) {
    files.push_back({.name = WithoutCredentials(path.ToString())});
    if (paths.size() <= kMostNamedFiles) continue;
    files.back().name += std::format(" and {} more", paths.size() - 1);
    break;
  }
  return files;
}

// A COPY takes a file's columns by their places, except in JSON, and gives them the target's names.
std::string ForeignColumnAt(const LogicalGet& get, idx_t index) {
  const bool is_by_place = get.parameters.empty() && !PathsReadBy(get).empty() &&
                           !get.function.name.starts_with("read_json");
  return is_by_place ? std::format("#{}", index + 1) : get.names[index];
}

// Of a scan of a lake's table, or of its change feed. Null for one that is not the table's own.
const Column* LakeColumnAt(const LogicalGet& get, idx_t index) {
  const auto* feed = dynamic_cast<const BoundFeed*>(get.bind_data.get());
  if (feed == nullptr) return &get.bind_data->Cast<ScanBinding>().table->columns[index];
  const column_t place = feed->columns[index];
  return place < feed->table->columns.size() ? &feed->table->columns[place] : nullptr;
}

}  // namespace

Origins::OriginSet Origins::Of(const ColumnBinding& binding) const {
  const auto found = columns_.find({binding.table_index, binding.column_index});
  return found != columns_.end() ? found->second : OriginSet();
}

Origins::OriginSet Origins::Of(const Expression& expression) const {
  OriginSet origins;
  ExpressionIterator::VisitExpression<BoundColumnRefExpression>(
      expression,
      [&](const BoundColumnRefExpression& column) { origins.merge(Of(column.binding)); });
  return origins;
}

Origins::OriginSet Origins::OfAllColumns(LogicalOperator& op) const {
  OriginSet origins;
  for (const ColumnBinding& binding : op.GetColumnBindings()) origins.merge(Of(binding));
  return origins;
}

bool Origins::Add(const ColumnBinding& binding, const OriginSet& origins) {
  OriginSet& known = columns_[{binding.table_index, binding.column_index}];
  const size_t before = known.size();
  known.insert(origins.begin(), origins.end());
  return known.size() > before;
}

bool Origins::AddColumns(idx_t table, LogicalOperator& from) {
  bool has_grown = false;
  for (idx_t place = 0; const ColumnBinding& binding : from.GetColumnBindings())
    has_grown |= Add({table, place++}, Of(binding));
  return has_grown;
}

void Origins::AddExpressions(idx_t table, const vector<unique_ptr<Expression>>& expressions) {
  for (idx_t place = 0; const auto& expression : expressions)
    Add({table, place++}, Of(*expression));
}

std::vector<LineageSource> Origins::SourcesOf(const LogicalGet& get) {
  const auto* scan = dynamic_cast<const ScanBinding*>(get.bind_data.get());
  if (scan != nullptr && scan->catalog == &lake_.catalog()) {
    const bool is_as_changed = scan->table->id.IsProvisional() || lake_.HasChanged(*scan->table);
    const SnapshotId read = scan->at        ? scan->at->id
                            : is_as_changed ? SnapshotId{kFirstProvisionalId}
                                            : lake_.snapshot().id;
    return {{scan->table->id, scan->schema, scan->table->name, read}};
  }
  if (const auto* feed = dynamic_cast<const BoundFeed*>(get.bind_data.get())) {
    const std::string& name = feed->table->name;
    if (feed->catalog == &lake_.catalog())
      return {{feed->table->id, feed->schema, name, feed->last}};
    return {{.name = std::format("{}.{}.{}", feed->catalog->GetName(), feed->schema, name)}};
  }
  if (const auto folder = OutsideTableReadBy(get)) return {{.name = WithoutCredentials(*folder)}};
  const auto table = get.GetTable();
  if (!table) return FilesReadBy(get);
  return {
      {.name = std::format("{}.{}.{}", table->catalog.GetName(), table->schema.name, table->name)}};
}

bool Origins::TraceStaged(LogicalGet& get) {
  const auto table = get.GetTable();
  const auto staged =
      table && table->temporary ? staged_.find(FoldCase(table->name)) : staged_.end();
  if (staged == staged_.end() || staged->second.empty()) return false;
  const auto& read = get.GetColumnIds();
  for (const LineageRecord& record : staged->second) {
    sources_.insert(record.source);
    for (idx_t place = 0; place < read.size(); ++place) {
      if (read[place].IsVirtualColumn()) continue;
      const std::string& name = table->GetColumn(read[place].ToLogical()).Name();
      for (const auto& [from, to] : record.columns) {
        if (to.name == name) Add({get.table_index, place}, {{record.source, from}});
      }
    }
  }
  return true;
}

void Origins::TraceScan(LogicalGet& get) {
  if (TraceStaged(get)) return;
  const auto& read = get.GetColumnIds();
  for (const LineageSource& source : SourcesOf(get)) {
    sources_.insert(source);
    for (idx_t place = 0; place < read.size(); ++place) {
      const idx_t index = read[place].GetPrimaryIndex();
      if (index >= get.names.size()) continue;
      if (!source.id) {
        Add({get.table_index, place}, {{source, {ForeignColumnAt(get, index)}}});
      } else if (const Column* column = LakeColumnAt(get, index)) {
        Add({get.table_index, place}, {{source, {column->name, column->id}}});
      }
    }
  }
  // A function of rows, such as a lateral unnest.
  for (const auto& input : get.children) {
    for (idx_t place = 0; place < read.size(); ++place)
      Add({get.table_index, place}, OfAllColumns(*input));
  }
}

void Origins::TraceCommonTable(LogicalOperator& op) {
  const idx_t table = op.Cast<LogicalCTE>().table_index;
  Trace(*op.children[0]);
  AddColumns(table, *op.children[0]);
  // A recursive one passes columns on to each other, one step at a time.
  do {
    Trace(*op.children[1]);
  } while (op.type == LogicalOperatorType::LOGICAL_RECURSIVE_CTE &&
           AddColumns(table, *op.children[1]));
}

void Origins::Trace(LogicalOperator& op) {
  using enum LogicalOperatorType;
  if (op.type == LOGICAL_MATERIALIZED_CTE || op.type == LOGICAL_RECURSIVE_CTE)
    return TraceCommonTable(op);
  for (const auto& child : op.children) Trace(*child);
  TraceOwnColumns(op);
}

void Origins::TraceOwnColumns(LogicalOperator& op) {
  using enum LogicalOperatorType;
  switch (op.type) {
    case LOGICAL_GET:
      return TraceScan(op.Cast<LogicalGet>());
    case LOGICAL_PROJECTION:
      return AddExpressions(op.Cast<LogicalProjection>().table_index, op.expressions);
    case LOGICAL_WINDOW:
      return AddExpressions(op.Cast<LogicalWindow>().window_index, op.expressions);
    case LOGICAL_UNNEST:
      return AddExpressions(op.Cast<LogicalUnnest>().unnest_index, op.expressions);
    case LOGICAL_AGGREGATE_AND_GROUP_BY: {
      const auto& aggregate = op.Cast<LogicalAggregate>();
      AddExpressions(aggregate.group_index, aggregate.groups);
      return AddExpressions(aggregate.aggregate_index, op.expressions);
    }
    case LOGICAL_EXPRESSION_GET: {
      const auto& list = op.Cast<LogicalExpressionGet>();
      for (const auto& row : list.expressions) AddExpressions(list.table_index, row);
      return;
    }
    case LOGICAL_UNION:
    case LOGICAL_INTERSECT:
    case LOGICAL_EXCEPT:
      for (const auto& child : op.children) {
        AddColumns(op.Cast<LogicalSetOperation>().table_index, *child);
        if (op.type == LOGICAL_EXCEPT) break;  // The others only filter.
      }
      return;
    case LOGICAL_CTE_REF: {
      const auto& use = op.Cast<LogicalCTERef>();
      for (idx_t place = 0; place < use.chunk_types.size(); ++place)
        Add({use.table_index, place}, Of(ColumnBinding(use.cte_index, place)));
      return;
    }
    case LOGICAL_PIVOT: {
      // Its input has the groups, a list for each aggregate, and the list of pivoted values.
      const auto& pivot = op.Cast<LogicalPivot>();
      const auto input = op.children[0]->GetColumnBindings();
      const idx_t groups = pivot.bound_pivot.group_count;
      for (idx_t place = 0; place < pivot.bound_pivot.types.size(); ++place) {
        for (idx_t from = std::min(place, groups);
             from < (place < groups ? place + 1 : input.size()); ++from)
          Add({pivot.pivot_index, place}, Of(input[from]));
      }
      return;
    }
    default:
      break;
  }
  // An EXISTS tells of whole rows.
  const auto* subquery = dynamic_cast<LogicalDependentJoin*>(&op);
  if (subquery != nullptr && subquery->subquery_type == SubqueryType::EXISTS) return;
  // The answer to an IN or an ANY.
  const auto* join = dynamic_cast<LogicalJoin*>(&op);
  if (join == nullptr || join->join_type != JoinType::MARK) return;
  OriginSet origins = OfAllColumns(*op.children[1]);
  LogicalOperatorVisitor::EnumerateExpressions(
      op, [&](const unique_ptr<Expression>* expression) { origins.merge(Of(**expression)); });
  Add({join->mark_index, 0}, origins);
}

}  // namespace lochan::engine
