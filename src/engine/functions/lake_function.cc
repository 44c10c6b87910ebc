#include "engine/functions/lake_function.h"

#include "duckdb/parser/tableref/subqueryref.hpp"
#include "engine/access/caller.h"
#include "engine/access/lake_functions.h"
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
  RequireRoleForCall(context, call.function->name, call.arguments, call.named);
  if (call.function->writes) RequireWritable(context, catalog, call.function->name);
  return catalog;
}

unique_ptr<FunctionData> BindCall(ClientContext& context, TableFunctionBindInput& input,
                                  vector<LogicalType>& types, vector<string>& names) {
  auto call = make_uniq<BoundCall>();
  call->function = &input.info->Cast<LakeFunctionInfo>().function;
  call->arguments = input.inputs;
  call->named = input.named_parameters;
  LakeOfCall(context, *call);
  // A streamed statement is rolled back unless it is read to its very end.
  if (call->function->writes || call->function->runs_sql) {
    RefuseAfterStoredSql(context, call->function->name);
    input.binder->GetStatementProperties().output_type = QueryResultOutputType::FORCE_MATERIALIZED;
  }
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

unique_ptr<TableRef> ExpandCall(ClientContext& context, TableFunctionBindInput& input) {
  input.binder->SetAlwaysRequireRebind();
  BoundCall bound;
  bound.function = &input.info->Cast<LakeFunctionInfo>().function;
  bound.arguments = input.inputs;
  ColumnDataCollection unused(context, {LogicalType::BOOLEAN});
  Call call(LakeTransaction::Of(context, LakeOfCall(context, bound)), bound.arguments,
            input.named_parameters, unused);
  Parser parser;
  parser.ParseQuery(Guard([&] { return bound.function->expand(call); }));
  return make_uniq<SubqueryRef>(
      unique_ptr_cast<SQLStatement, SelectStatement>(std::move(parser.statements.at(0))),
      input.ref.alias.empty() ? bound.function->name : input.ref.alias);
}

void RunOnce(ClientContext& context, const BoundCall& bound, CallResult& result) {
  if (std::exchange(result.has_run, true)) return;
  Call call(LakeTransaction::Of(context, LakeOfCall(context, bound)), bound.arguments, bound.named,
            result.rows);
  NoteCall(context, bound.function->name, bound.arguments, bound.named);
  Guard([&] { bound.function->run(call); });
  call.Finish();
  result.rows.InitializeScan(result.position);
}

unique_ptr<GlobalTableFunctionState> StartCall(ClientContext& context,
                                               TableFunctionInitInput& input) {
  const auto& bound = input.bind_data->Cast<BoundCall>();
  auto result = make_uniq<CallResult>(context, bound.types);
  if (bound.function->runs_sql) RunOnce(context, bound, *result);
  return result;
}

void ContinueCall(ClientContext& context, TableFunctionInput& input, DataChunk& output) {
  auto& result = input.global_state->Cast<CallResult>();
  RunOnce(context, input.bind_data->Cast<BoundCall>(), result);
  result.rows.Scan(result.position, output);
}

TableFunctionSet OverloadsOf(const LakeFunction& described) {
  TableFunctionSet overloads(described.name);
  vector<LogicalType> arguments = {LogicalType::VARCHAR};
  arguments.insert(arguments.end(), described.arguments.begin(), described.arguments.end());
  for (size_t left_out = 0; left_out <= described.optional_arguments;
       ++left_out, arguments.pop_back()) {
    TableFunction function(described.name, arguments, ContinueCall, BindCall, StartCall);
    if (described.expand != nullptr) function.bind_replace = ExpandCall;
    if (described.runs_sql)
      function.global_initialization = TableFunctionInitialization::INITIALIZE_ON_SCHEDULE;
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
       {SnapshotFunctions(),   OptionFunctions(),   FileFunctions(),      AddFileFunctions(),
        CompactionFunctions(), CleanupFunctions(),  SummaryFunctions(),   TagFunctions(),
        SafetyFunctions(),     HistoryFunctions(),  DirectoryFunctions(), MaintenanceFunctions(),
        LineageFunctions(),    TransferFunctions(), StreamFunctions(),    StreamNodeFunctions(),
        TokenFunctions(),      IndexFunctions(),    NeedleFunctions(),    EventFunctions(),
        DeltaFunctions(),      IcebergFunctions(),  RightsFunctions()}) {
    std::ranges::transform(topic, std::back_inserter(all), OverloadsOf);
  }
  return all;
}

}  // namespace lochan::engine
