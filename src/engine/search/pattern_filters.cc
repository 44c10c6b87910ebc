#include "engine/search/pattern_filters.h"

#include "duckdb/function/scalar/regexp.hpp"
#include "search/patterns.h"
#include "search/tokens.h"

namespace lochan::engine {
namespace {

using search::Case;

struct SearchedText {
  FieldId field;
  Case letters = Case::kExact;
};

bool IsAmong(const std::string& name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

std::optional<SearchedText> SearchedTextOf(const Expression& text, const ColumnFinder& column_of) {
  if (text.return_type.id() != LogicalTypeId::VARCHAR) return std::nullopt;
  if (const Column* column = column_of(text)) return SearchedText{column->id};
  if (text.GetExpressionClass() == ExpressionClass::BOUND_CAST) {
    // As from JSON, which changes no byte.
    if (text.return_type.HasAlias()) return std::nullopt;
    return SearchedTextOf(*text.Cast<BoundCastExpression>().child, column_of);
  }
  if (text.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return std::nullopt;
  const auto& call = text.Cast<BoundFunctionExpression>();
  if (!IsAmong(call.function.name, {"lower", "lcase", "upper", "ucase"}) ||
      call.children.size() != 1)
    return std::nullopt;
  auto inner = SearchedTextOf(*call.children[0], column_of);
  if (inner) inner->letters = Case::kAny;
  return inner;
}

std::optional<std::string> TextConstantOf(const Expression& expression) {
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) return std::nullopt;
  const Value& value = expression.Cast<BoundConstantExpression>().value;
  if (value.IsNull() || value.type().id() != LogicalTypeId::VARCHAR) return std::nullopt;
  return StringValue::Get(value);
}

Predicate RegexCallPredicate(const BoundFunctionExpression& call, const SearchedText& text) {
  // The optimizer may have taken the pattern and the options out of the arguments.
  const auto* bound = dynamic_cast<const RegexpBaseBindData*>(call.bind_info.get());
  if (bound == nullptr || !bound->constant_pattern) return {};
  const Case letters = bound->options.case_sensitive() ? text.letters : Case::kAny;
  if (bound->options.literal())
    return search::LiteralPredicate(text.field, bound->constant_string, letters);
  return search::RegexPredicate(text.field, bound->constant_string, letters,
                                call.function.name == "regexp_full_match");
}

}  // namespace

Predicate PatternPredicate(const BoundFunctionExpression& call, const ColumnFinder& column_of) {
  const std::string& name = call.function.name;
  const auto text =
      call.children.size() < 2 ? std::nullopt : SearchedTextOf(*call.children[0], column_of);
  if (!text) return {};
  if (IsAmong(name, {"regexp_matches", "regexp_full_match"}))
    return RegexCallPredicate(call, *text);
  const auto pattern = TextConstantOf(*call.children[1]);
  const auto escape = call.children.size() > 2 ? TextConstantOf(*call.children[2]) : "";
  if (!pattern || !escape) return {};
  const auto containing = [&](const std::string& literal) {
    return search::LiteralPredicate(text->field, literal, text->letters);
  };
  if (name == "contains") return containing(*pattern);
  if (IsAmong(name, {"prefix", "starts_with", "^@"})) return containing(search::kEdge + *pattern);
  if (IsAmong(name, {"suffix", "ends_with"})) return containing(*pattern + search::kEdge);
  if (IsAmong(name, {"~~", "like_escape"}))
    return search::LikePredicate(text->field, *pattern, *escape, text->letters);
  if (IsAmong(name, {"~~*", "ilike_escape"}))
    return search::LikePredicate(text->field, *pattern, *escape, Case::kAny);
  return {};
}

Predicate RecasedEqualityPredicate(const Expression& text, const Value& constant,
                                   const ColumnFinder& column_of) {
  const auto searched = SearchedTextOf(text, column_of);
  if (!searched || constant.IsNull() || constant.type().id() != LogicalTypeId::VARCHAR) return {};
  return search::LiteralPredicate(searched->field,
                                  search::kEdge + StringValue::Get(constant) + search::kEdge,
                                  searched->letters);
}

}  // namespace lochan::engine
