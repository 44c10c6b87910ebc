#include "engine/outside/outside_scan.h"

#include "engine/errors.h"
#include "engine/scan/running_scan.h"
#include "engine/scan/top_rows.h"
#include "engine/search/outside_indexes.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

struct SeenOutsideTables final : public ClientContextState {
  static SeenOutsideTables& Of(ClientContext& context) {
    return *context.registered_state->GetOrCreate<SeenOutsideTables>("lochan_outside_tables");
  }

  void TransactionCommit(MetaTransaction& /*transaction*/, ClientContext& /*context*/) override {
    by_key.clear();
  }
  using ClientContextState::TransactionRollback;
  void TransactionRollback(MetaTransaction& /*transaction*/, ClientContext& /*context*/) override {
    by_key.clear();
  }

  std::mutex mutex;  // A running function may bind a view.
  std::map<std::string, std::shared_ptr<const OutsideTable>> by_key;
};

struct OutsideBinding final : public FunctionData {
  OutsideBinding(ClientContext& context, std::string arguments, const LoadOutsideTable& load)
      : key(std::move(arguments)) {
    auto& seen = SeenOutsideTables::Of(context);
    const std::scoped_lock lock(seen.mutex);
    auto& known = seen.by_key[key];
    if (!known) known = load();
    table = known;
  }

  unique_ptr<FunctionData> Copy() const override { return make_uniq<OutsideBinding>(*this); }
  bool Equals(const FunctionData& other) const override {
    const auto& binding = other.Cast<OutsideBinding>();
    return table == binding.table && filters.text == binding.filters.text;
  }

  std::string key;
  std::shared_ptr<const OutsideTable> table;
  NotedFilters filters;
};

unique_ptr<GlobalTableFunctionState> StartOutsideScan(ClientContext& context,
                                                      TableFunctionInitInput& input) {
  const auto& binding = input.bind_data->Cast<OutsideBinding>();
  const OutsideTable& table = *binding.table;
  ScanSpec spec = MakeScanSpec(table.State(), input.column_indexes, input.filters.get());
  const Predicate predicate = Predicate::All({PredicateOf(spec), binding.filters.predicate});
  FileEntries files = table.Prune(context, predicate);
  auto is_wanted = PrepareForTopRows(spec, files, [&](FieldId leaf) {
    const std::vector<ValueRange>& all = table.Ranges(context, leaf);
    std::vector<ValueRange> ranges;
    for (const auto& file : files) ranges.push_back(all[file->data.id.value]);
    return ranges;
  });
  auto state = make_uniq<RunningScan>(input, std::move(spec), files, std::move(is_wanted),
                                      Narrow(context, table, files, predicate));
  state->file_count = table.files().size();
  return state;
}

// Says whether it is exact.
std::pair<idx_t, bool> CountRows(const OutsideTable& table) {
  constexpr int64_t kUsualBytesInRow = 32;
  int64_t rows = 0;
  bool is_exact = true;
  for (const auto& file : table.files()) {
    const int64_t stored = file->data.record_count;
    const int64_t deleted = file->delete_file ? file->delete_file->record_count : 0;
    is_exact &= stored >= deleted;
    rows += stored >= deleted ? stored - deleted : (file->data.size_bytes / kUsualBytesInRow) + 1;
  }
  return {rows, is_exact};
}

vector<PartitionStatistics> CountExactly(ClientContext& /*context*/,
                                         GetPartitionStatsInput& input) {
  const auto& binding = input.bind_data->Cast<OutsideBinding>();
  const auto [rows, is_exact] = CountRows(*binding.table);
  if (!is_exact || !binding.filters.text.empty()) return {};
  PartitionStatistics whole;
  whole.count = rows;
  whole.count_type = CountType::COUNT_EXACT;
  return {whole};
}

InsertionOrderPreservingMap<string> DescribeOutsideScan(TableFunctionToStringInput& input) {
  const OutsideTable::Facts& facts = input.bind_data->Cast<OutsideBinding>().table->facts();
  InsertionOrderPreservingMap<string> lines;
  lines[facts.format + " Table"] = facts.location;
  lines["Version"] = std::to_string(facts.version);
  return lines;
}

// DuckDB compares and copies plans by their serialized form.
void SerializeOutsideScan(Serializer& serializer, const optional_ptr<FunctionData> data,
                          const TableFunction& /*function*/) {
  serializer.WriteProperty(100, "key", data->Cast<OutsideBinding>().key);
  serializer.WriteProperty(101, "filter", data->Cast<OutsideBinding>().filters.text);
}

unique_ptr<FunctionData> DeserializeOutsideScan(Deserializer& deserializer,
                                                TableFunction& function) {
  auto binding = make_uniq<OutsideBinding>(
      deserializer.Get<ClientContext&>(), deserializer.ReadProperty<string>(100, "key"),
      [&]() -> std::shared_ptr<const OutsideTable> {
        Fail(ErrorKind::kUnsupported, "A plan with {} holds only for its transaction",
             function.name);
      });
  binding->filters.text = deserializer.ReadProperty<string>(101, "filter");
  return binding;
}

}  // namespace

unique_ptr<FunctionData> BindOutsideScan(ClientContext& context, TableFunctionBindInput& input,
                                         const std::string& location, const LoadOutsideTable& load,
                                         vector<LogicalType>& types, vector<string>& names) {
  if (input.binder) input.binder->SetAlwaysRequireRebind();
  std::string key = input.table_function.name + " " + location;
  for (auto& [name, value] :
       std::map(input.named_parameters.begin(), input.named_parameters.end())) {
    const bool is_time = input.table_function.named_parameters.at(name) == LogicalType::ANY;
    key += std::format(
        "\n{} {}", name,
        (is_time ? value.CastAs(context, LogicalType::TIMESTAMP_TZ) : value).ToString());
  }
  auto binding = make_uniq<OutsideBinding>(context, key, load);
  const Columns& columns = binding->table->table()->columns;
  types = ToLogicalTypes(columns);
  for (const Column& column : columns) names.push_back(column.name);
  return binding;
}

TableFunction OutsideScanFunction(const std::string& name, table_function_bind_t bind) {
  TableFunction function = ScanningFunction(name, {LogicalType::VARCHAR}, bind, StartOutsideScan);
  function.to_string = DescribeOutsideScan;
  function.get_partition_stats = CountExactly;
  function.serialize = SerializeOutsideScan;
  function.deserialize = DeserializeOutsideScan;
  function.cardinality = [](ClientContext&, const FunctionData* data) {
    return make_uniq<NodeStatistics>(CountRows(*data->Cast<OutsideBinding>().table).first);
  };
  function.pushdown_complex_filter = [](ClientContext& context, LogicalGet& get, FunctionData* data,
                                        vector<unique_ptr<Expression>>& filters) {
    auto& binding = data->Cast<OutsideBinding>();
    binding.filters.Add(context, get, *binding.table->table(), filters);
  };
  function.get_virtual_columns = [](ClientContext&, optional_ptr<FunctionData>) {
    virtual_column_map_t columns;
    for (const column_t id : {kNoColumn, kFileNameColumn, kPositionColumn})
      columns.emplace(id, VirtualColumns().at(id));
    return columns;
  };
  return function;
}

std::optional<std::string> OutsideTableReadBy(const LogicalGet& get) {
  const auto* binding = dynamic_cast<const OutsideBinding*>(get.bind_data.get());
  return binding != nullptr ? std::optional(binding->table->facts().location) : std::nullopt;
}

}  // namespace lochan::engine
