#include "engine/functions/lake_function.h"

#include "engine/errors.h"

namespace lochan::engine {
namespace {

constexpr const char* kFunctionPrefix = "ducklake_";

const std::vector<LakeFunction>& AllLakeFunctions() {
  static const std::vector<LakeFunction> kFunctions = [] {
    std::vector<LakeFunction> all;
    for (const auto& topic : {SnapshotFunctions(), OptionFunctions(), FileFunctions()})
      all.insert(all.end(), topic.begin(), topic.end());
    return all;
  }();
  return kFunctions;
}

struct LakeFunctionInfo final : public TableFunctionInfo {
  LakeFunctionInfo(const LakeFunction& described, std::string lake_name)
      : function(described), lake(std::move(lake_name)) {}

  const LakeFunction& function;
  std::string lake;  // Of a shorthand.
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

unique_ptr<TableRef> ExpandShorthand(ClientContext& /*context*/, TableFunctionBindInput& input) {
  const auto& info = input.info->Cast<LakeFunctionInfo>();
  vector<unique_ptr<ParsedExpression>> arguments;
  arguments.push_back(make_uniq<ConstantExpression>(Value(info.lake)));
  for (const Value& value : input.inputs) arguments.push_back(make_uniq<ConstantExpression>(value));
  for (const auto& [name, value] : input.named_parameters) {
    arguments.push_back(make_uniq<ConstantExpression>(value));
    arguments.back()->SetAlias(name);
  }
  auto call = make_uniq<TableFunctionRef>();
  call->function = make_uniq<FunctionExpression>(
      SYSTEM_CATALOG, DEFAULT_SCHEMA, kFunctionPrefix + info.function.name, std::move(arguments));
  call->alias = info.function.name;
  return call;
}

}  // namespace

void RegisterLakeFunctions(ExtensionLoader& loader) {
  for (const LakeFunction& described : AllLakeFunctions()) {
    vector<LogicalType> arguments = {LogicalType::VARCHAR};
    arguments.insert(arguments.end(), described.arguments.begin(), described.arguments.end());
    TableFunction function(kFunctionPrefix + described.name, arguments, ContinueCall, BindCall,
                           StartCall);
    function.named_parameters = described.named;
    function.function_info = make_shared_ptr<LakeFunctionInfo>(described, "");
    loader.RegisterFunction(std::move(function));
  }
}

std::optional<TableFunction> FindShorthand(const std::string& lake, const std::string& name) {
  const auto described = std::ranges::find(AllLakeFunctions(), name, &LakeFunction::name);
  if (described == AllLakeFunctions().end()) return std::nullopt;
  TableFunction function(name, described->arguments, nullptr);
  function.bind_replace = ExpandShorthand;
  function.named_parameters = described->named;
  function.function_info = make_shared_ptr<LakeFunctionInfo>(*described, lake);
  return function;
}

}  // namespace lochan::engine
