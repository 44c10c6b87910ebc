#include "engine/lineage/recording.h"

#include "core/text.h"
#include "duckdb/planner/operator/logical_simple.hpp"
#include "duckdb/planner/planner_extension.hpp"
#include "engine/ddl/stored_sql.h"
#include "engine/lineage/origins.h"
#include "engine/steward/table_text.h"

namespace lochan::engine {
namespace {

constexpr const char* kTracingKey = "lochan_tracing";

using ViewLookups = std::set<std::pair<const Catalog*, LineageSource>>;

struct Tracing final : public ClientContextState {
  void QueryBegin(ClientContext& /*context*/) override {
    const std::scoped_lock lock(mutex);
    views.clear();
  }

  void TransactionCommit(MetaTransaction& /*transaction*/, ClientContext& /*context*/) override {
    // Such ids and snapshots mean nothing in the next.
    for (auto& [lake, tables] : staged) {
      std::erase_if(tables, [](const auto& table) {
        return std::ranges::any_of(table.second, [](const LineageRecord& record) {
          return record.source.id.value_or(ObjectId()).IsProvisional() ||
                 record.source.snapshot.value_or(SnapshotId()).IsProvisional();
        });
      });
    }
  }
  using ClientContextState::TransactionRollback;
  void TransactionRollback(MetaTransaction& /*transaction*/, ClientContext& /*context*/) override {
    staged.clear();
  }

  ViewLookups TakeViews() {
    const std::scoped_lock lock(mutex);
    return std::exchange(views, {});
  }

  std::mutex mutex;  // Guards `views`, since a running function may bind one.
  ViewLookups views;
  std::map<idx_t, Origins::Staged>
      staged;  // As each lake, by its database's id, knows the sources.
  std::map<const LogicalOperator*, std::vector<LineageRecord>> planned;
  bool is_stopped = false;
};

Tracing& TracingOf(ClientContext& context) {
  return *context.registered_state->GetOrCreate<Tracing>(kTracingKey);
}

// Gathers a target's columns into a record for each source.
class Inflow {
 public:
  Inflow(LakeTransaction& lake, Tracing& tracing)
      : lake_(lake), origins_(lake, tracing.staged[lake.catalog().GetOid()]) {}

  Origins& origins() { return origins_; }

  void Add(const std::string& column, const Origins::OriginSet& origins) {
    for (const auto& [source, from] : origins) edges_[source].insert({from, {column}});
  }

  void AddAll(LogicalOperator& query, const vector<string>& names) {
    const auto bindings = query.GetColumnBindings();
    for (size_t i = 0; i < std::min(names.size(), bindings.size()); ++i)
      Add(names[i], origins_.Of(bindings[i]));
  }

  std::vector<LineageRecord> Records(const char* operation, const ViewLookups& views) {
    std::set<LineageSource> sources = origins_.sources();
    for (const auto& [catalog, view] : views) {
      if (catalog == &lake_.catalog()) sources.insert(view);
    }
    std::vector<LineageRecord> records;
    records.reserve(sources.size());
    for (const LineageSource& source : sources) {
      records.push_back({.operation = operation,
                         .source = source,
                         .columns = {edges_[source].begin(), edges_[source].end()}});
    }
    return records;
  }

 private:
  LakeTransaction& lake_;
  Origins origins_;
  std::map<LineageSource, std::set<ColumnEdge>> edges_;
};

// `value_of` takes a place among the values that the statement gives.
void AddInserted(Inflow& inflow, const TableCatalogEntry& table,
                 const physical_index_vector_t<idx_t>& places,
                 const std::function<Origins::OriginSet(idx_t)>& value_of) {
  for (const ColumnDefinition& column : table.GetColumns().Physical()) {
    const idx_t place = places.empty() ? column.Physical().index : places[column.Physical()];
    if (place != DConstants::INVALID_INDEX) inflow.Add(column.Name(), value_of(place));
  }
}

void AddUpdated(Inflow& inflow, const TableCatalogEntry& table,
                const vector<PhysicalIndex>& columns,
                const vector<unique_ptr<Expression>>& values) {
  for (size_t i = 0; i < columns.size(); ++i)
    inflow.Add(table.GetColumns().GetColumn(columns[i]).Name(), inflow.origins().Of(*values[i]));
}

// Gives the name of the operation.
const char* AddWritten(Inflow& inflow, LogicalOperator& write) {
  const Origins& origins = inflow.origins();
  if (auto* create = dynamic_cast<LogicalCreateTable*>(&write)) {
    inflow.AddAll(*write.children[0], create->info->Base().columns.GetColumnNames());
    return "create table as";
  }
  if (const auto* insert = dynamic_cast<LogicalInsert*>(&write)) {
    const auto given = write.children[0]->GetColumnBindings();
    AddInserted(inflow, insert->table, insert->column_index_map,
                [&](idx_t place) { return origins.Of(given[place]); });
    return "insert";
  }
  if (const auto* update = dynamic_cast<LogicalUpdate*>(&write)) {
    AddUpdated(inflow, update->table, update->columns, write.expressions);
    return "update";
  }
  const auto& merge = write.Cast<LogicalMergeInto>();
  for (const auto& [when, actions] : merge.actions) {
    for (const auto& action : actions) {
      if (action->action_type == MergeActionType::MERGE_UPDATE)
        AddUpdated(inflow, merge.table, action->columns, action->expressions);
      if (action->action_type != MergeActionType::MERGE_INSERT) continue;
      AddInserted(inflow, merge.table, action->column_index_map, [&](idx_t place) {
        return place < action->expressions.size() ? origins.Of(*action->expressions[place])
                                                  : Origins::OriginSet();
      });
    }
  }
  return "merge";
}

Catalog* CatalogWrittenBy(LogicalOperator& op) {
  using enum LogicalOperatorType;
  if (op.children.empty()) return nullptr;
  if (op.type == LOGICAL_CREATE_TABLE) return &op.Cast<LogicalCreateTable>().schema.catalog;
  if (op.type == LOGICAL_INSERT) return &op.Cast<LogicalInsert>().table.catalog;
  if (op.type == LOGICAL_UPDATE) return &op.Cast<LogicalUpdate>().table.catalog;
  return op.type == LOGICAL_MERGE_INTO ? &op.Cast<LogicalMergeInto>().table.catalog : nullptr;
}

// It may lie below an EXPLAIN, a RETURNING or a WITH.
LogicalOperator* FindWrite(LogicalOperator& plan) {
  LogicalOperator* op = &plan;
  while (CatalogWrittenBy(*op) == nullptr && !op->children.empty()) op = op->children.back().get();
  return CatalogWrittenBy(*op) != nullptr ? op : nullptr;
}

bool HasScan(const LogicalOperator& op) {
  return op.type == LogicalOperatorType::LOGICAL_GET ||
         std::ranges::any_of(op.children, [](const auto& child) { return HasScan(*child); });
}

// The name in lower case of the temporary table that it makes or writes to, if any.
std::optional<std::string> TemporaryTableOf(LogicalOperator& op) {
  using enum LogicalOperatorType;
  if (const auto* create = dynamic_cast<LogicalCreateTable*>(&op))
    return create->schema.catalog.IsTemporaryCatalog()
               ? std::optional(FoldCase(create->info->Base().table))
               : std::nullopt;
  const Catalog* catalog = CatalogWrittenBy(op);
  if (catalog == nullptr || !catalog->IsTemporaryCatalog()) return std::nullopt;
  if (op.type == LOGICAL_INSERT) return FoldCase(op.Cast<LogicalInsert>().table.name);
  return FoldCase(op.type == LOGICAL_UPDATE ? op.Cast<LogicalUpdate>().table.name
                                            : op.Cast<LogicalMergeInto>().table.name);
}

// Tools such as dbt take rows from one table to another by way of a temporary one. Only one that
// CREATE TABLE AS has filled is seen through.
void TraceStaging(ClientContext& context, LogicalOperator& plan, LogicalOperator& write,
                  const std::string& name) {
  Tracing& tracing = TracingOf(context);
  const ViewLookups views = tracing.TakeViews();
  const bool is_filled = !tracing.is_stopped && !write.children.empty() &&
                         plan.type != LogicalOperatorType::LOGICAL_EXPLAIN &&
                         write.type == LogicalOperatorType::LOGICAL_CREATE_TABLE &&
                         write.Cast<LogicalCreateTable>().info->Base().on_conflict !=
                             OnCreateConflict::IGNORE_ON_CONFLICT;
  for (const auto& database : DatabaseManager::Get(context).GetDatabases(context)) {
    auto* lake = dynamic_cast<LakeCatalog*>(&database->GetCatalog());
    if (lake == nullptr) continue;
    std::vector<LineageRecord> records;
    if (is_filled) {
      Inflow inflow(LakeTransaction::Of(context, *lake), tracing);
      inflow.origins().Trace(plan);
      records = inflow.Records(AddWritten(inflow, write), views);
    }
    // A tool makes up a name each time.
    constexpr size_t kMostStaged = 256;
    Origins::Staged& staged = tracing.staged[lake->GetOid()];
    if (staged.size() >= kMostStaged) staged.clear();
    staged[name] = std::move(records);
  }
}

// The name may come to be another table's.
void ForgetStaging(ClientContext& context, const LogicalSimple& change) {
  const std::string& name = change.type == LogicalOperatorType::LOGICAL_DROP
                                ? change.info->Cast<DropInfo>().name
                                : change.info->Cast<AlterInfo>().name;
  for (auto& [lake, staged] : TracingOf(context).staged) staged.erase(FoldCase(name));
}

void TracePlan(PlannerExtensionInput& input, BoundStatement& statement) {
  // An EXECUTE is bound round a statement that has just been traced.
  if (!statement.plan || statement.plan->type == LogicalOperatorType::LOGICAL_EXECUTE) return;
  if (statement.plan->type == LogicalOperatorType::LOGICAL_DROP ||
      statement.plan->type == LogicalOperatorType::LOGICAL_ALTER)
    return ForgetStaging(input.context, statement.plan->Cast<LogicalSimple>());
  LogicalOperator* write = FindWrite(*statement.plan);
  LogicalOperator& top = write != nullptr ? *write : *statement.plan;
  if (const auto name = TemporaryTableOf(top))
    return TraceStaging(input.context, *statement.plan, top, *name);
  if (write == nullptr || dynamic_cast<LakeCatalog*>(CatalogWrittenBy(*write)) == nullptr) return;
  Tracing& tracing = TracingOf(input.context);
  tracing.planned.clear();
  if (tracing.is_stopped || !HasScan(*statement.plan)) return;
  Inflow inflow(LakeTransaction::Of(input.context, *CatalogWrittenBy(*write)), tracing);
  inflow.origins().Trace(*statement.plan);
  tracing.planned[write] = inflow.Records(AddWritten(inflow, *write), tracing.TakeViews());
}

}  // namespace

void RegisterLineage(DBConfig& config) {
  PlannerExtension::Register(config, {.post_bind_function = TracePlan});
}

void NoteViewLookup(ClientContext& context, const Catalog& lake, LineageSource view) {
  Tracing& tracing = TracingOf(context);
  const std::scoped_lock lock(tracing.mutex);
  tracing.views.emplace(&lake, std::move(view));
}

void StopTracing(ClientContext& context) { TracingOf(context).is_stopped = true; }

std::vector<LineageRecord> TakePlannedLineage(ClientContext& context,
                                              const LogicalOperator& write) {
  auto planned = TracingOf(context).planned.extract(&write);
  return planned ? std::move(planned.mapped()) : std::vector<LineageRecord>();
}

void RecordLineage(LakeTransaction& transaction, const Table& target,
                   std::vector<LineageRecord> planned) {
  for (LineageRecord& record : planned) {
    if (record.source.id == target.id) continue;
    record.target = target.id;
    for (ColumnEdge& edge : record.columns) edge.to.id = RequireColumn(target, edge.to.name).id;
    transaction.AddLineage(std::move(record));
  }
}

std::vector<LineageRecord> TraceQuery(LakeTransaction& transaction, ClientContext& context,
                                      BoundStatement& query, const char* operation) {
  Inflow inflow(transaction, TracingOf(context));
  inflow.origins().Trace(*query.plan);
  inflow.AddAll(*query.plan, query.names);
  return inflow.Records(operation, TracingOf(context).TakeViews());
}

std::vector<LineageRecord> TraceView(LakeTransaction& transaction, ClientContext& context,
                                     const View& view) {
  const std::string lake = transaction.catalog().GetName();
  TracingOf(context).TakeViews();
  const auto binder = Binder::CreateBinder(context);
  binder->SetCanContainNulls(true);
  binder->EntryRetriever().SetSearchPath(
      {{lake, transaction.definitions()->FindSchema(view.schema_id)->name},
       {lake, DEFAULT_SCHEMA}});
  BoundStatement query;
  try {
    query = binder->Bind(static_cast<SQLStatement&>(*LoadQuery(view.sql, lake, "a view")));
  } catch (const Exception& error) {
    if (ErrorData(error).Type() == ExceptionType::INTERRUPT) throw;
    return {};
  }
  std::copy_n(view.column_aliases.begin(), std::min(view.column_aliases.size(), query.names.size()),
              query.names.begin());
  std::vector<LineageRecord> records = TraceQuery(transaction, context, query, "view");
  for (LineageRecord& record : records) {
    record.target = view.id;
    record.source.snapshot.reset();  // It reads whatever is there.
  }
  return records;
}

}  // namespace lochan::engine
