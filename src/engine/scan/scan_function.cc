#include "engine/scan/scan_function.h"

#include "core/text.h"
#include "engine/attach/transaction.h"
#include "engine/errors.h"
#include "engine/scan/expression_predicate.h"
#include "engine/scan/statistics.h"
#include "engine/scan/table_scan.h"
#include "engine/scan/top_rows.h"
#include "engine/scan/virtual_columns.h"
#include "engine/search/narrowing.h"
#include "engine/streams/hot_scan.h"

namespace lochan::engine {
namespace {

constexpr const char* kScanName = "ducklake_scan";

struct SharedScanState final : public GlobalTableFunctionState {
  SharedScanState(ScanSpec spec, const FileEntries& files, std::function<bool(size_t)> is_wanted,
                  Narrowing narrowing)
      : scan(std::move(spec), files, std::move(is_wanted), narrowing.groups),
        of_indexes(std::move(narrowing.account)) {}
  idx_t MaxThreads() const override { return std::max<idx_t>(scan.piece_count(), 1); }

  TableScan scan;
  decltype(Narrowing::account) of_indexes;
  size_t file_count = 0;       // Of the whole table, if the query is profiled.
  bool tells_of_files = true;  // Which it opened would tell a tenant of the others' values.
  vector<idx_t> projection;    // Empty unless some columns are read only to filter by.
};

struct ThreadScanState final : public LocalTableFunctionState {
  TableScan::Reader reader;
  DataChunk rows;
  // Null unless the query is profiled.
  OperatorProfiler* profiler = nullptr;
  const PhysicalOperator* op = nullptr;
};

unique_ptr<FunctionData> RefuseDirectCall(ClientContext& /*context*/,
                                          TableFunctionBindInput& /*input*/,
                                          vector<LogicalType>& /*types*/,
                                          vector<string>& /*names*/) {
  Fail(ErrorKind::kInvalid, "{} cannot be called directly. Select from the table", kScanName);
}

unique_ptr<GlobalTableFunctionState> StartScan(ClientContext& context,
                                               TableFunctionInitInput& input) {
  const auto& binding = input.bind_data->Cast<ScanBinding>();
  LakeTransaction& transaction = LakeTransaction::Of(context, *binding.catalog);
  ScanSpec spec = MakeScanSpec({.table = binding.table}, input.column_indexes, input.filters.get());
  const Reach reach = transaction.ReadingReach(*binding.table);
  Predicate predicate = Predicate::All({PredicateOf(spec), binding.filter});
  if (!reach.is_whole)
    predicate = Predicate::All({predicate, TenantPredicate(*binding.table, reach.tenants)});
  // Counting a large table's files takes longer than finding the few that match.
  size_t file_count = 0;
  if (QueryProfiler::Get(context).IsEnabled()) {
    const TableState counted = transaction.ReadToCount(binding.table, binding.at);
    file_count = counted.contents.files.size() + counted.omitted.files;
  }
  spec.state = transaction.ReadMatching(binding.table, binding.at,
                                        spec.NumbersFiles() ? Predicate() : predicate);
  FileEntries files = transaction.Prune(spec.state, predicate);
  if (binding.is_search) transaction.NoteSearch(*binding.table, predicate, files);
  auto is_wanted = PrepareForTopRows(transaction, spec, files);
  auto state = make_uniq<SharedScanState>(std::move(spec), files, std::move(is_wanted),
                                          Narrow(transaction, *binding.table, files, predicate));
  state->scan.Limit(reach);
  state->tells_of_files = reach.is_whole;
  if (const auto hot = HotScan::Of(transaction, binding.table, binding.at))
    state->scan.Append(hot->Open(predicate));
  state->projection = input.projection_ids;
  state->file_count = std::max(file_count, files.size());
  return state;
}

unique_ptr<LocalTableFunctionState> JoinScan(ExecutionContext& context,
                                             TableFunctionInitInput& input,
                                             GlobalTableFunctionState* shared) {
  auto state = make_uniq<ThreadScanState>();
  if (input.op && QueryProfiler::Get(context.client).IsEnabled()) {
    state->profiler = &context.thread.profiler;
    state->op = input.op.get();
  }
  state->rows.Initialize(context.client, shared->Cast<SharedScanState>().scan.spec().types);
  return state;
}

void CountFiles(const SharedScanState& shared, InsertionOrderPreservingMap<string>& lines) {
  if (!shared.tells_of_files) return;
  const size_t opened = shared.scan.opened_count();
  lines["Total Files Read"] = std::to_string(opened);
  lines["Files Skipped"] = std::to_string(shared.file_count - opened);
  for (const auto& [name, text] : shared.of_indexes) lines[name] = text;
}

void ContinueScan(ClientContext& context, TableFunctionInput& input, DataChunk& output) {
  auto& shared = input.global_state->Cast<SharedScanState>();
  auto& own = input.local_state->Cast<ThreadScanState>();
  if (!shared.scan.Next(context, own.reader, own.rows)) return;
  // DuckDB asks for the counts only at a scan's end, which a LIMIT may not wait for.
  if (own.profiler != nullptr)
    CountFiles(shared, own.profiler->GetOperatorInfo(*own.op).extra_info);
  if (shared.projection.empty()) return output.Reference(own.rows);
  output.ReferenceColumns(own.rows, shared.projection);
}

InsertionOrderPreservingMap<string> DescribeScan(TableFunctionToStringInput& input) {
  const auto& binding = input.bind_data->Cast<ScanBinding>();
  InsertionOrderPreservingMap<string> lines;
  lines["Table"] = binding.table->name;
  if (binding.at) lines["Snapshot"] = std::to_string(binding.at->id.value);
  return lines;
}

InsertionOrderPreservingMap<string> DescribeFilesRead(TableFunctionDynamicToStringInput& input) {
  constexpr size_t kMostNames = 5;
  auto& shared = input.global_state->Cast<SharedScanState>();
  TableScan& scan = shared.scan;
  const TableState& state = scan.spec().state;
  const auto opened = scan.OpenedFiles();
  InsertionOrderPreservingMap<string> lines;
  if (!shared.tells_of_files) return lines;
  CountFiles(shared, lines);
  std::set<std::string> inlined;
  for (const auto& batch : state.contents.inlined) inlined.insert(batch->catalog_table);
  if (!inlined.empty()) lines["Inlined Tables Read"] = std::to_string(inlined.size());
  std::vector<std::string> names;
  for (const FileEntry* file : std::span(opened).first(std::min(opened.size(), kMostNames))) {
    names.push_back(file->data.path.Under(state.table->folder));
  }
  if (opened.size() > kMostNames) names.emplace_back("...");
  if (!names.empty()) lines["Filename(s)"] = Join(names, ", ");
  return lines;
}

// The filters stay where they are, and run on the rows.
void NoteFilters(ClientContext& context, LogicalGet& get, FunctionData* data,
                 vector<unique_ptr<Expression>>& filters) {
  auto& binding = data->Cast<ScanBinding>();
  for (const auto& filter : filters) {
    binding.filter.operands.push_back(ToPredicate(context, *filter, get, *binding.table));
    binding.filter_text += filter->ToString() + ";";
  }
}

unique_ptr<NodeStatistics> EstimateScan(ClientContext& context, const FunctionData* data) {
  const auto& binding = data->Cast<ScanBinding>();
  LakeTransaction& transaction = LakeTransaction::Of(context, *binding.catalog);
  // EXPLAIN shows it. A large one keeps the table on the side of a join that is not held in memory.
  constexpr idx_t kRowsOfTenant = 1'000'000;
  if (!transaction.ReadingReach(*binding.table).is_whole)
    return make_uniq<NodeStatistics>(kRowsOfTenant);
  const auto hot = HotScan::Of(transaction, binding.table, binding.at);
  return make_uniq<NodeStatistics>(transaction.EstimateRows(binding.table, binding.at) +
                                   (hot ? hot->rows() : 0));
}

// DuckDB compares and copies plans by their serialized form.
void SerializeScan(Serializer& serializer, const optional_ptr<FunctionData> data,
                   const TableFunction& /*function*/) {
  const auto& binding = data->Cast<ScanBinding>();
  serializer.WriteProperty(100, "lake", binding.catalog->GetName());
  serializer.WriteProperty(101, "schema", binding.schema);
  serializer.WriteProperty(102, "table", binding.table->name);
  serializer.WriteProperty<int64_t>(103, "snapshot", binding.at ? binding.at->id.value : -1);
  // Scans that skip different files must not be taken for one. A copy merely skips fewer.
  serializer.WriteProperty(104, "filter", binding.filter_text);
}

unique_ptr<FunctionData> DeserializeScan(Deserializer& deserializer, TableFunction& /*function*/) {
  const auto lake = deserializer.ReadProperty<string>(100, "lake");
  const auto schema = deserializer.ReadProperty<string>(101, "schema");
  const auto table = deserializer.ReadProperty<string>(102, "table");
  const auto snapshot = deserializer.ReadProperty<int64_t>(103, "snapshot");
  BoundAtClause at("version", Value::BIGINT(snapshot));
  const EntryLookupInfo lookup(CatalogType::TABLE_ENTRY, table, snapshot >= 0 ? &at : nullptr,
                               QueryErrorContext());
  auto& context = deserializer.Get<ClientContext&>();
  auto binding = make_uniq<ScanBinding>(dynamic_cast<LakeTableEntry&>(
      LakeCatalog::Named(context, lake).GetEntry(context, schema, lookup)));
  binding->filter_text = deserializer.ReadProperty<string>(104, "filter");
  return binding;
}

}  // namespace

unique_ptr<FunctionData> ScanBinding::Copy() const { return make_uniq<ScanBinding>(*this); }

bool ScanBinding::Equals(const FunctionData& other) const {
  const auto& binding = other.Cast<ScanBinding>();
  return catalog == binding.catalog && table == binding.table && at == binding.at &&
         filter_text == binding.filter_text;
}

TableFunction ScanFunction() {
  TableFunction function(kScanName, {}, ContinueScan, RefuseDirectCall, StartScan, JoinScan);
  function.projection_pushdown = true;
  function.filter_pushdown = true;
  function.filter_prune = true;
  function.to_string = DescribeScan;
  function.dynamic_to_string = DescribeFilesRead;
  function.cardinality = EstimateScan;
  function.pushdown_complex_filter = NoteFilters;
  function.statistics = [](ClientContext& context, const FunctionData* data, column_t column) {
    return ColumnStatisticsOf(context, data->Cast<ScanBinding>(), column);
  };
  function.get_partition_stats = [](ClientContext& context, GetPartitionStatsInput& input) {
    return ExactStatisticsOf(context, input.bind_data->Cast<ScanBinding>());
  };
  function.serialize = SerializeScan;
  function.deserialize = DeserializeScan;
  function.get_bind_info = [](const optional_ptr<FunctionData> data) {
    return BindInfo(*data->Cast<ScanBinding>().entry);
  };
  function.get_virtual_columns = [](ClientContext&, optional_ptr<FunctionData>) {
    return VirtualColumns();
  };
  function.get_partition_data = [](ClientContext&, TableFunctionGetPartitionInput& input) {
    return OperatorPartitionData(input.local_state->Cast<ThreadScanState>().reader.piece);
  };
  function.table_scan_progress = [](ClientContext&, const FunctionData*,
                                    const GlobalTableFunctionState* state) {
    return 100 * state->Cast<SharedScanState>().scan.progress();
  };
  return function;
}

void MarkSearches(const PhysicalOperator& plan, const Catalog& catalog, ObjectId table) {
  if (plan.type == PhysicalOperatorType::TABLE_SCAN) {
    auto* binding = dynamic_cast<ScanBinding*>(plan.Cast<PhysicalTableScan>().bind_data.get());
    if (binding != nullptr && binding->catalog == &catalog && binding->table->id == table &&
        !binding->at)
      binding->is_search = true;
  }
  for (const PhysicalOperator& child : plan.GetChildren()) MarkSearches(child, catalog, table);
}

}  // namespace lochan::engine
