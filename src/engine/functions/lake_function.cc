#include "engine/functions/lake_function.h"

#include "engine/errors.h"

namespace lochan::engine {
namespace {

struct LakeFunctionInfo final : public TableFunctionInfo {
  explicit LakeFunctionInfo(LakeFunction described) : function(std::move(described)) {}
  LakeFunction function;
};

struct BoundCall final : public TableFunctionData {
  const LakeFunction* function = nullptr;
  vector<Value> arguments;
  named_parameter_map_t named;
  vector<LogicalType> types;
};

struct CallResult final : public GlobalTableFunctionState {
  CallResult(ClientContext& context, const vector<LogicalType>& types) : rows(context, types) {}

  ColumnDataCollection rows;
  ColumnDataScanState position;
  bool has_run = false;
};

LakeCatalog& LakeOfCall(ClientContext& context, const BoundCall& call) {
  if (call.arguments[0].IsNull()) Fail(ErrorKind::kInvalid, "The lake's name cannot be NULL");
  LakeCatalog& catalog = LakeCatalog::Named(context, StringValue::Get(call.arguments[0]));
  if (call.function->writes &&
      (catalog.GetAttached().IsReadOnly() || MetaTransaction::Get(context).IsReadOnly())) {
    Fail(ErrorKind::kInvalid,
         "Cannot run {} on lake \"{}\" in read-only mode. Attach it for writing",
         call.function->name, catalog.GetName());
  }
  return catalog;
}

unique_ptr<FunctionData> BindCall(ClientContext& context, TableFunctionBindInput& input,
                                  vector<LogicalType>& types, vector<string>& names) {
  auto call = make_uniq<BoundCall>();
  call->function = &input.info->Cast<LakeFunctionInfo>().function;
  call->arguments = input.inputs;
  call->named = input.named_parameters;
  LakeOfCall(context, *call);
  for (const auto& [name, type] : call->function->columns) {
    names.push_back(name);
    types.push_back(type);
  }
  if (types.empty()) {
    names.emplace_back("Success");
    types.emplace_back(LogicalType::BOOLEAN);
  }
  call->types = types;
  return call;
}

unique_ptr<GlobalTableFunctionState> StartCall(ClientContext& context,
                                               TableFunctionInitInput& input) {
  return make_uniq<CallResult>(context, input.bind_data->Cast<BoundCall>().types);
}

void ContinueCall(ClientContext& context, TableFunctionInput& input, DataChunk& output) {
  auto& result = input.global_state->Cast<CallResult>();
  if (!std::exchange(result.has_run, true)) {
    const auto& bound = input.bind_data->Cast<BoundCall>();
    Call call(LakeTransaction::Of(context, LakeOfCall(context, bound)), bound.arguments,
              bound.named, result.rows);
    Guard([&] { bound.function->run(call); });
    call.Finish();
    result.rows.InitializeScan(result.position);
  }
  result.rows.Scan(result.position, output);
}

TableFunctionSet OverloadsOf(const LakeFunction& described) {
  TableFunctionSet overloads(described.name);
  vector<LogicalType> arguments = {LogicalType::VARCHAR};
  arguments.insert(arguments.end(), described.arguments.begin(), described.arguments.end());
  for (size_t left_out = 0; left_out <= described.optional_arguments;
       ++left_out, arguments.pop_back()) {
    TableFunction function(described.name, arguments, ContinueCall, BindCall, StartCall);
    function.named_parameters = described.named;
    function.function_info = make_shared_ptr<LakeFunctionInfo>(described);
    overloads.AddFunction(std::move(function));
  }
  return overloads;
}

}  // namespace

std::vector<TableFunctionSet> LakeFunctions() {
  std::vector<TableFunctionSet> all;
  for (const auto& topic :
       {SnapshotFunctions(), OptionFunctions(), FileFunctions(), AddFileFunctions(),
        CompactionFunctions(), CleanupFunctions(), SummaryFunctions()}) {
    std::ranges::transform(topic, std::back_inserter(all), OverloadsOf);
  }
  return all;
}

}  // namespace lochan::engine
