#include "engine/scan/running_scan.h"

#include "core/text.h"
#include "engine/scan/expression_predicate.h"

namespace lochan::engine {
namespace {

struct ThreadScanState final : public LocalTableFunctionState {
  TableScan::Reader reader;
  DataChunk rows;
  // Null unless the query is profiled.
  OperatorProfiler* profiler = nullptr;
  const PhysicalOperator* op = nullptr;
};

unique_ptr<LocalTableFunctionState> JoinScan(ExecutionContext& context,
                                             TableFunctionInitInput& input,
                                             GlobalTableFunctionState* shared) {
  auto state = make_uniq<ThreadScanState>();
  if (input.op && QueryProfiler::Get(context.client).IsEnabled()) {
    state->profiler = &context.thread.profiler;
    state->op = input.op.get();
  }
  state->rows.Initialize(context.client, shared->Cast<RunningScan>().scan.spec().types);
  return state;
}

void CountFiles(const RunningScan& shared, InsertionOrderPreservingMap<string>& lines) {
  if (!shared.tells_of_files) return;
  const size_t opened = shared.scan.opened_count();
  lines["Total Files Read"] = std::to_string(opened);
  lines["Files Skipped"] = std::to_string(shared.file_count - opened);
  for (const auto& [name, text] : shared.of_indexes) lines[name] = text;
}

void ContinueScan(ClientContext& context, TableFunctionInput& input, DataChunk& output) {
  auto& shared = input.global_state->Cast<RunningScan>();
  auto& own = input.local_state->Cast<ThreadScanState>();
  if (!shared.scan.Next(context, own.reader, own.rows)) return;
  // DuckDB asks for the counts only at a scan's end, which a LIMIT may not wait for.
  if (own.profiler != nullptr)
    CountFiles(shared, own.profiler->GetOperatorInfo(*own.op).extra_info);
  if (shared.projection.empty()) return output.Reference(own.rows);
  output.ReferenceColumns(own.rows, shared.projection);
}

InsertionOrderPreservingMap<string> DescribeFilesRead(TableFunctionDynamicToStringInput& input) {
  constexpr size_t kMostNames = 5;
  auto& shared = input.global_state->Cast<RunningScan>();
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

}  // namespace

void NotedFilters::Add(ClientContext& context, const LogicalGet& get, const Table& table,
                       const vector<unique_ptr<Expression>>& filters) {
  for (const auto& filter : filters) {
    predicate.operands.push_back(ToPredicate(context, *filter, get, table));
    text += filter->ToString() + ";";
  }
}

TableFunction ScanningFunction(const std::string& name, const vector<LogicalType>& arguments,
                               table_function_bind_t bind, table_function_init_global_t start) {
  TableFunction function(name, arguments, ContinueScan, bind, start, JoinScan);
  function.projection_pushdown = true;
  function.filter_pushdown = true;
  function.filter_prune = true;
  function.dynamic_to_string = DescribeFilesRead;
  function.get_partition_data = [](ClientContext&, TableFunctionGetPartitionInput& input) {
    return OperatorPartitionData(input.local_state->Cast<ThreadScanState>().reader.piece);
  };
  function.table_scan_progress = [](ClientContext&, const FunctionData*,
                                    const GlobalTableFunctionState* state) {
    return 100 * state->Cast<RunningScan>().scan.progress();
  };
  return function;
}

}  // namespace lochan::engine
