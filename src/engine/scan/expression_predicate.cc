#include "engine/scan/expression_predicate.h"

#include "engine/scan/filters.h"
#include "engine/search/pattern_filters.h"

namespace lochan::engine {
namespace {

class PredicateFinder {
 public:
  PredicateFinder(ClientContext& context, const LogicalGet& get, const Table& table)
      : context_(context), get_(get), table_(table) {}

  Predicate Of(const Expression& filter) const {
    std::vector<Predicate> operands;
    switch (filter.GetExpressionClass()) {
      case ExpressionClass::BOUND_CONJUNCTION:
        for (const auto& child : filter.Cast<BoundConjunctionExpression>().children)
          operands.push_back(Of(*child));
        return filter.type == ExpressionType::CONJUNCTION_AND ? Predicate::All(std::move(operands))
                                                              : Predicate::Any(std::move(operands));
      case ExpressionClass::BOUND_COMPARISON: {
        const auto& [left, right] = std::tie(filter.Cast<BoundComparisonExpression>().left,
                                             filter.Cast<BoundComparisonExpression>().right);
        if (left->GetExpressionClass() == ExpressionClass::BOUND_CONSTANT)
          return Comparison(*right, FlipComparisonExpression(filter.type), *left);
        return Comparison(*left, filter.type, *right);
      }
      case ExpressionClass::BOUND_BETWEEN: {
        const auto& between = filter.Cast<BoundBetweenExpression>();
        return Predicate::All(
            {Comparison(*between.input, between.LowerComparisonType(), *between.lower),
             Comparison(*between.input, between.UpperComparisonType(), *between.upper)});
      }
      case ExpressionClass::BOUND_OPERATOR:
        return OfOperator(filter.Cast<BoundOperatorExpression>());
      case ExpressionClass::BOUND_FUNCTION:
        return PatternPredicate(filter.Cast<BoundFunctionExpression>(), column_of_);
      default:
        return {};
    }
  }

 private:
  Predicate OfOperator(const BoundOperatorExpression& filter) const {
    if (filter.type == ExpressionType::COMPARE_IN) {
      std::vector<Predicate> choices;
      for (size_t i = 1; i < filter.children.size(); ++i) {
        choices.push_back(
            Comparison(*filter.children[0], ExpressionType::COMPARE_EQUAL, *filter.children[i]));
      }
      return Predicate::Any(std::move(choices));
    }
    const bool is_null = filter.type == ExpressionType::OPERATOR_IS_NULL;
    if (!is_null && filter.type != ExpressionType::OPERATOR_IS_NOT_NULL) return {};
    const Column* column = FieldOf(*filter.children[0]);
    return column != nullptr ? NullPredicate(*column, is_null ? Predicate::Kind::kIsNull
                                                              : Predicate::Kind::kIsNotNull)
                             : Predicate();
  }

  // Null unless the expression is a column of the table, or a field within one.
  const Column* FieldOf(const Expression& expression) const {
    if (expression.GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF) {
      const auto& reference = expression.Cast<BoundColumnRefExpression>();
      if (reference.depth > 0 || reference.binding.table_index != get_.table_index) return nullptr;
      const ColumnIndex& index = get_.GetColumnIds()[reference.binding.column_index];
      return index.IsVirtualColumn() ? nullptr : &table_.columns.at(index.GetPrimaryIndex());
    }
    if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return nullptr;
    const auto& call = expression.Cast<BoundFunctionExpression>();
    if (call.function.name != "struct_extract" ||
        call.children[1]->GetExpressionClass() != ExpressionClass::BOUND_CONSTANT)
      return nullptr;
    const Column* parent = FieldOf(*call.children[0]);
    if (parent == nullptr || parent->type.id != TypeId::kStruct) return nullptr;
    const std::string name = call.children[1]->Cast<BoundConstantExpression>().value.ToString();
    const auto found = std::ranges::find_if(parent->children, [&](const Column& field) {
      return StringUtil::CIEquals(field.name, name);
    });
    return found == parent->children.end() ? nullptr : &*found;
  }

  Predicate Comparison(const Expression& left, ExpressionType comparison,
                       const Expression& right) const {
    if (right.GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) return {};
    const Value& constant = right.Cast<BoundConstantExpression>().value;
    if (const Column* column = FieldOf(left))
      return ComparisonPredicate(*column, comparison, constant);
    if (comparison == ExpressionType::COMPARE_EQUAL &&
        left.return_type.id() == LogicalTypeId::VARCHAR)
      return RecasedEqualityPredicate(left, constant, column_of_);
    if (left.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return {};
    const auto& call = left.Cast<BoundFunctionExpression>();
    const Transform part = TransformNamed(call.function.name);
    const Column* column =
        IsDatePart(part) && call.children.size() == 1 ? FieldOf(*call.children[0]) : nullptr;
    if (column == nullptr) return {};
    const TypeId type = column->type.id;
    const bool is_zoned = type == TypeId::kTimestampTz;
    if (is_zoned ? Setting("Calendar") != "gregorian"
                 : type != TypeId::kDate && type != TypeId::kTimestamp)
      return {};
    Predicate predicate =
        ComparisonPredicate({.id = column->id, .type = {TypeId::kInt64}}, comparison, constant);
    predicate.part = part;
    predicate.in_local_time =
        is_zoned && Setting("TimeZone") != "utc" && Setting("TimeZone") != "etc/utc";
    return predicate;
  }

  std::string Setting(const char* name) const {
    Value value;
    context_.TryGetCurrentSetting(name, value);
    return StringUtil::Lower(value.ToString());
  }

  ClientContext& context_;
  const LogicalGet& get_;
  const Table& table_;
  ColumnFinder column_of_ = [this](const Expression& one) { return FieldOf(one); };
};

}  // namespace

Predicate ToPredicate(ClientContext& context, const Expression& filter, const LogicalGet& get,
                      const Table& table) {
  return PredicateFinder(context, get, table).Of(filter);
}

}  // namespace lochan::engine
