#include "engine/ddl/defaults.h"

#include "engine/ddl/stored_sql.h"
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
  // Other readers expect no placeholder here, so no alias is hidden.
  return DefaultValue{StoreSql(expression, kNoAlias, {}), true};
}

unique_ptr<ParsedExpression> LoadDefault(const DefaultValue& stored) {
  if (!stored.is_expression) return make_uniq<ConstantExpression>(Value(stored.text));
  return LoadExpression(stored.text, kNoAlias, "the default " + stored.text);
}

std::optional<std::string> InitialDefaultText(const Value& value) {
  if (value.IsNull()) return std::nullopt;
  std::string text = value.ToString();
  Value reread(text);
  if (text.find('\0') == std::string::npos && reread.DefaultTryCastAs(value.type()) &&
      Value::NotDistinctFrom(reread, value))
    return text;
  Fail(ErrorKind::kUnsupported,
       "The catalog cannot hold this default exactly. Add the column without it, and UPDATE the "
       "rows");
}

std::optional<std::string> EvaluateInitialDefault(ClientContext& context,
                                                  const ParsedExpression& expression,
                                                  const LogicalType& type) {
  const auto binder = Binder::CreateBinder(context);
  ConstantBinder constants(*binder, context, "DEFAULT value");
  constants.target_type = type;
  auto copy = expression.Copy();
  const auto bound = constants.Bind(copy);
  if (!bound->IsFoldable() || !bound->IsConsistent()) {
    Fail(ErrorKind::kUnsupported,
         "We cannot add a column with a non-literal default value. Add the column and then "
         "explicitly "
         "set the default for new values using \"ALTER ... SET DEFAULT\"");
  }
  return InitialDefaultText(ExpressionExecutor::EvaluateScalar(context, *bound));
}

}  // namespace lochan::engine
