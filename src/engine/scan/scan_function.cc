#include "engine/scan/scan_function.h"

#include "engine/attach/transaction.h"
#include "engine/errors.h"
#include "engine/scan/statistics.h"
#include "engine/scan/top_rows.h"
#include "engine/scan/virtual_columns.h"
#include "engine/search/narrowing.h"
#include "engine/streams/hot_scan.h"

namespace lochan::engine {
namespace {

constexpr const char* kScanName = "ducklake_scan";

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
  Predicate predicate = Predicate::All({PredicateOf(spec), binding.filters.predicate});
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
  auto is_wanted = PrepareForTopRows(
      spec, files, [&](FieldId leaf) { return transaction.Ranges(*binding.table, leaf, files); });
  auto state = make_uniq<RunningScan>(input, std::move(spec), files, std::move(is_wanted),
                                      Narrow(transaction, *binding.table, files, predicate));
  state->scan.Limit(reach);
  state->tells_of_files = reach.is_whole;
  if (const auto hot = HotScan::Of(transaction, binding.table, binding.at))
    state->scan.Append(hot->Open(predicate));
  state->file_count = std::max(file_count, files.size());
  return state;
}

InsertionOrderPreservingMap<string> DescribeScan(TableFunctionToStringInput& input) {
  const auto& binding = input.bind_data->Cast<ScanBinding>();
  InsertionOrderPreservingMap<string> lines;
  lines["Table"] = binding.table->name;
  if (binding.at) lines["Snapshot"] = std::to_string(binding.at->id.value);
  return lines;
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
  serializer.WriteProperty(104, "filter", binding.filters.text);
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
  binding->filters.text = deserializer.ReadProperty<string>(104, "filter");
  return binding;
}

}  // namespace

unique_ptr<FunctionData> ScanBinding::Copy() const { return make_uniq<ScanBinding>(*this); }

bool ScanBinding::Equals(const FunctionData& other) const {
  const auto& binding = other.Cast<ScanBinding>();
  return catalog == binding.catalog && table == binding.table && at == binding.at &&
         filters.text == binding.filters.text;
}

TableFunction ScanFunction() {
  TableFunction function = ScanningFunction(kScanName, {}, RefuseDirectCall, StartScan);
  function.to_string = DescribeScan;
  function.cardinality = EstimateScan;
  function.pushdown_complex_filter = [](ClientContext& context, LogicalGet& get, FunctionData* data,
                                        vector<unique_ptr<Expression>>& filters) {
    auto& binding = data->Cast<ScanBinding>();
    binding.filters.Add(context, get, *binding.table, filters);
  };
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
