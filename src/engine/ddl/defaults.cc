#include "engine/ddl/defaults.h"

#include "core/text.h"
#include "engine/errors.h"

namespace lochan::engine {
namespace {

// The parser gives `true` and typed literals as casts of a constant.
std::optional<Value> LiteralOf(const ParsedExpression& expression) {
  if (expression.GetExpressionClass() == ExpressionClass::CONSTANT)
    return expression.Cast<ConstantExpression>().value;
  if (expression.GetExpressionClass() != ExpressionClass::CAST) return std::nullopt;
  const auto& cast = expression.Cast<CastExpression>();
  auto value = LiteralOf(*cast.child);
  if (!value || cast.cast_type != LogicalType::BOOLEAN || !value->DefaultTryCastAs(cast.cast_type))
    return std::nullopt;
  return value;
}

bool MeansTheSameAsText(Value value, const LogicalType& type) {
  const std::string text = value.ToString();
  // The format reads this text as no default at all.
  if (text == "NULL") return false;
  if (value.type().id() == LogicalTypeId::VARCHAR) return true;
  Value reread(text);
  return value.DefaultTryCastAs(type) && reread.DefaultTryCastAs(type) &&
         Value::NotDistinctFrom(value, reread);
}

}  // namespace

std::optional<DefaultValue> StoreDefault(const ParsedExpression& expression,
                                         const LogicalType& type) {
  const auto literal = LiteralOf(expression);
  if (literal && literal->IsNull()) return std::nullopt;
  if (literal && MeansTheSameAsText(*literal, type))
    return DefaultValue{literal->ToString(), false};
  return DefaultValue{expression.ToString(), true};
}

unique_ptr<ParsedExpression> LoadDefault(const DefaultValue& stored) {
  if (!stored.is_expression) return make_uniq<ConstantExpression>(Value(stored.text));
  std::string problem = "it is not one expression";
  try {
    auto parsed = Parser::ParseExpressionList(stored.text);
    if (parsed.size() == 1) return std::move(parsed[0]);
  } catch (const Exception& error) {
    problem = MessageOf(error);
  }
  const std::string message = std::format(
      "DuckDB cannot parse the default {}: {}. Give the column a value", stored.text, problem);
  return std::move(Parser::ParseExpressionList(std::format("error({})", Quote(message, '\'')))[0]);
}

}  // namespace lochan::engine
