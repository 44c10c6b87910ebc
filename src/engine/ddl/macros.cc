#include "engine/ddl/macros.h"

#include "engine/ddl/stored_sql.h"
#include "engine/errors.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

std::string ParameterTypeText(const std::string& parameter, const LogicalType& type) {
  if (type.id() == LogicalTypeId::UNKNOWN) return kUnknownType;
  const Type stored = TypeOf(parameter, type);
  if (stored.IsNested()) {
    Fail(ErrorKind::kUnsupported,
         "DuckLake cannot store the nested type of parameter \"{}\". Leave out its type or default",
         parameter);
  }
  return ToString(stored);
}

LogicalType ParameterType(const std::string& text) {
  if (text == kUnknownType) return LogicalType::UNKNOWN;
  const Type type = Guard([&] { return ParseType(text); });
  return type.IsNested() ? LogicalType::UNKNOWN : ToLogicalType({.type = type});
}

MacroParameter StoreParameter(const MacroFunction& function, size_t place) {
  MacroParameter parameter{
      .name = function.parameters[place]->Cast<ColumnRefExpression>().GetColumnName(),
      .default_text = "NULL"};
  if (place < function.types.size())
    parameter.type = ParameterTypeText(parameter.name, function.types[place]);
  const auto given = function.default_parameters.find(parameter.name);
  if (given == function.default_parameters.end()) return parameter;
  if (given->second->GetExpressionClass() != ExpressionClass::CONSTANT) {
    Fail(ErrorKind::kUnsupported,
         "DuckLake can store only a constant as the default of parameter \"{}\"", parameter.name);
  }
  const Value& value = given->second->Cast<ConstantExpression>().value;
  // Other readers fail on a NULL default of any type but text.
  parameter.default_type =
      ParameterTypeText(parameter.name, value.IsNull() ? LogicalType::VARCHAR : value.type());
  parameter.default_text = value.IsNull() ? std::nullopt : std::optional(value.ToString());
  return parameter;
}

Value ParameterDefault(const MacroParameter& parameter) {
  if (!parameter.default_text) return Value();
  Value value(*parameter.default_text);
  const LogicalType type = ParameterType(parameter.default_type);
  if (type.id() == LogicalTypeId::UNKNOWN || value.DefaultTryCastAs(type)) return value;
  return *parameter.default_text == "NULL" ? Value(type) : value;
}

unique_ptr<MacroFunction> LoadOverload(const Macro& macro, const MacroOverload& overload,
                                       const std::string& alias) {
  const std::string owner = std::format("the {} macro \"{}\"", overload.dialect, macro.name);
  unique_ptr<MacroFunction> function;
  if (macro.gives_table) {
    function =
        make_uniq<TableMacroFunction>(std::move(LoadQuery(overload.sql, alias, owner)->node));
  } else {
    function = make_uniq<ScalarMacroFunction>(LoadExpression(overload.sql, alias, owner));
  }
  for (const MacroParameter& parameter : overload.parameters) {
    function->parameters.push_back(make_uniq<ColumnRefExpression>(parameter.name));
    function->types.push_back(ParameterType(parameter.type));
    if (parameter.default_type == kUnknownType) continue;
    function->default_parameters.insert(parameter.name,
                                        make_uniq<ConstantExpression>(ParameterDefault(parameter)));
  }
  return function;
}

}  // namespace

std::vector<MacroOverload> StoreOverloads(const CreateMacroInfo& info, const std::string& alias,
                                          const Definitions& definitions) {
  std::vector<MacroOverload> overloads;
  for (const auto& function : info.macros) {
    MacroOverload& overload = overloads.emplace_back();
    overload.dialect = kDialect;
    overload.sql =
        function->type == MacroType::TABLE_MACRO
            ? StoreSql(*function->Cast<TableMacroFunction>().query_node, alias, definitions)
            : StoreSql(*function->Cast<ScalarMacroFunction>().expression, alias, definitions);
    for (size_t i = 0; i < function->parameters.size(); ++i)
      overload.parameters.push_back(StoreParameter(*function, i));
  }
  return overloads;
}

std::unique_ptr<CatalogEntry> MakeMacroEntry(SchemaCatalogEntry& schema, const Macro& macro) {
  CreateMacroInfo info(CatalogTypeOf(macro));
  info.name = macro.name;
  info.schema = schema.name;
  for (const MacroOverload& overload : macro.overloads)
    info.macros.push_back(LoadOverload(macro, overload, schema.catalog.GetName()));
  if (macro.gives_table)
    return std::make_unique<TableMacroCatalogEntry>(schema.catalog, schema, info);
  return std::make_unique<ScalarMacroCatalogEntry>(schema.catalog, schema, info);
}

}  // namespace lochan::engine
