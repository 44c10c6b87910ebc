#include "engine/functions/shorthand.h"

#include "engine/feed/feed_functions.h"
#include "engine/functions/lake_function.h"

namespace lochan::engine {
namespace {

struct Expansion final : public TableFunctionInfo {
  std::string function;
  std::vector<std::string> first_arguments;
};

unique_ptr<TableRef> ExpandShorthand(ClientContext& /*context*/, TableFunctionBindInput& input) {
  const auto& expansion = input.info->Cast<Expansion>();
  vector<unique_ptr<ParsedExpression>> arguments;
  for (const std::string& text : expansion.first_arguments)
    arguments.push_back(make_uniq<ConstantExpression>(Value(text)));
  for (const Value& value : input.inputs) arguments.push_back(make_uniq<ConstantExpression>(value));
  for (const auto& [name, value] : input.named_parameters) {
    arguments.push_back(make_uniq<ConstantExpression>(value));
    arguments.back()->SetAlias(name);
  }
  auto call = make_uniq<TableFunctionRef>();
  call->function = make_uniq<FunctionExpression>(SYSTEM_CATALOG, DEFAULT_SCHEMA, expansion.function,
                                                 std::move(arguments));
  call->alias = input.table_function.name;
  return call;
}

std::optional<TableFunctionSet> ShorthandAmong(const std::vector<TableFunctionSet>& functions,
                                               const std::string& name,
                                               std::vector<std::string> first_arguments) {
  constexpr std::array<std::string_view, 4> kOurs = {"absent", "freshness", "sequence",
                                                     "transaction"};
  const char* prefix = std::ranges::count(kOurs, name) > 0 ? "lochan_" : "ducklake_";
  const auto found = std::ranges::find(functions, prefix + name, &TableFunctionSet::name);
  if (found == functions.end()) return std::nullopt;
  auto expansion = make_shared_ptr<Expansion>();
  expansion->function = found->name;
  expansion->first_arguments = std::move(first_arguments);
  TableFunctionSet overloads(name);
  for (const TableFunction& whole : found->functions) {
    TableFunction function(
        name,
        {whole.arguments.begin() + std::ssize(expansion->first_arguments), whole.arguments.end()},
        nullptr);
    function.bind_replace = ExpandShorthand;
    function.named_parameters = whole.named_parameters;
    function.function_info = expansion;
    overloads.AddFunction(std::move(function));
  }
  return overloads;
}

}  // namespace

std::optional<TableFunctionSet> FindShorthand(const std::string& lake, const std::string& schema,
                                              const std::string& name) {
  static const std::vector<TableFunctionSet> kOfLake = LakeFunctions();
  static const std::vector<TableFunctionSet> kOfSchema = FeedFunctions();
  auto shorthand = ShorthandAmong(kOfLake, name, {lake});
  return shorthand ? shorthand : ShorthandAmong(kOfSchema, name, {lake, schema});
}

}  // namespace lochan::engine
