#include "engine/scan/filters.h"

#include "engine/types/logical_type.h"
#include "engine/types/row_facts.h"

namespace lochan::engine {
namespace {

bool MentionsZeroOrNan(const Predicate& predicate) {
  const double* number = std::get_if<double>(&predicate.constant);
  return (number != nullptr && (*number == 0 || std::isnan(*number))) ||
         std::ranges::any_of(predicate.operands, MentionsZeroOrNan);
}

}  // namespace

Predicate ComparisonPredicate(const Column& column, ExpressionType comparison,
                              const Value& constant) {
  using Kind = Predicate::Kind;
  static const std::map<ExpressionType, Kind> kKinds = {
      {ExpressionType::COMPARE_EQUAL, Kind::kEqual},
      {ExpressionType::COMPARE_NOTEQUAL, Kind::kNotEqual},
      {ExpressionType::COMPARE_LESSTHAN, Kind::kLess},
      {ExpressionType::COMPARE_LESSTHANOREQUALTO, Kind::kLessOrEqual},
      {ExpressionType::COMPARE_GREATERTHAN, Kind::kGreater},
      {ExpressionType::COMPARE_GREATERTHANOREQUALTO, Kind::kGreaterOrEqual}};
  const auto kind = kKinds.find(comparison);
  if (kind == kKinds.end() || constant.type().id() != ToLogicalType(column).id()) return {};
  const auto text = StatsText(constant);
  auto scalar = text ? ParseScalar(column.type, *text) : std::nullopt;
  return scalar ? Predicate::On(column.id, kind->second, *std::move(scalar)) : Predicate();
}

Predicate NullPredicate(const Column& column, Predicate::Kind kind) {
  // Only leaves have statistics.
  return column.type.IsNested() ? Predicate() : Predicate::On(column.id, kind);
}

Predicate ToPredicate(const TableFilter& filter, const Column& column, Bounds bounds) {
  std::vector<Predicate> operands;
  switch (filter.filter_type) {
    case TableFilterType::CONSTANT_COMPARISON: {
      const auto& comparison = filter.Cast<ConstantFilter>();
      return ComparisonPredicate(column, comparison.comparison_type, comparison.constant);
    }
    case TableFilterType::IS_NULL:
      return NullPredicate(column, Predicate::Kind::kIsNull);
    case TableFilterType::IS_NOT_NULL:
      return NullPredicate(column, Predicate::Kind::kIsNotNull);
    case TableFilterType::IN_FILTER:
      for (const Value& value : filter.Cast<InFilter>().values) {
        operands.push_back(ComparisonPredicate(column, ExpressionType::COMPARE_EQUAL, value));
      }
      return Predicate::Any(std::move(operands));
    case TableFilterType::CONJUNCTION_AND:
      for (const auto& child : filter.Cast<ConjunctionAndFilter>().child_filters)
        operands.push_back(ToPredicate(*child, column, bounds));
      return Predicate::All(std::move(operands));
    case TableFilterType::CONJUNCTION_OR:
      for (const auto& child : filter.Cast<ConjunctionOrFilter>().child_filters)
        operands.push_back(ToPredicate(*child, column, bounds));
      return Predicate::Any(std::move(operands));
    case TableFilterType::OPTIONAL_FILTER: {
      const auto& child = filter.Cast<OptionalFilter>().child_filter;
      return child ? ToPredicate(*child, column, bounds) : Predicate();
    }
    case TableFilterType::DYNAMIC_FILTER: {
      const auto& bound = filter.Cast<DynamicFilter>().filter_data;
      if (bounds == Bounds::kFixed || !bound) return {};
      const std::scoped_lock lock(bound->lock);
      return bound->initialized ? ToPredicate(*bound->filter, column, bounds) : Predicate();
    }
    case TableFilterType::STRUCT_EXTRACT: {
      const auto& field = filter.Cast<StructFilter>();
      if (column.type.id != TypeId::kStruct) return {};
      return ToPredicate(*field.child_filter, column.children.at(field.child_idx), bounds);
    }
    default:
      return {};
  }
}

bool IsSafeForParquet(const TableFilter& filter, const Column& column) {
  // The reader allows for NaN only in a top-level column. Its bloom filters tell equal floats apart
  // by their bits, and hash a blob's text. Intervals and TIMETZ do not order as their bytes do.
  bool is_safe = !MentionsZeroOrNan(ToPredicate(filter, column));
  ForEachField({column}, [&](const Column& field, const Column* parent) {
    is_safe &= field.type.id != TypeId::kBlob && field.type.id != TypeId::kInterval &&
               field.type.id != TypeId::kTimeTz && !(field.type.IsFloat() && parent != nullptr);
  });
  return is_safe;
}

void RowFilter::Add(const TableFilter& filter, const LogicalType& type, idx_t column) {
  // Something above the scan checks these again.
  if (filter.filter_type == TableFilterType::OPTIONAL_FILTER) return;
  if (filter.filter_type == TableFilterType::CONJUNCTION_AND) {
    for (const auto& child : filter.Cast<ConjunctionAndFilter>().child_filters)
      Add(*child, type, column);
    return;
  }
  auto expression = filter.ToExpression(BoundReferenceExpression(type, column));
  auto executor = std::make_unique<ExpressionExecutor>(context_, *expression);
  conditions_.push_back({std::move(expression), std::move(executor)});
}

void RowFilter::Apply(DataChunk& rows) {
  for (Condition& condition : conditions_) {
    if (rows.size() == 0) return;
    SelectionVector passing(rows.size());
    const idx_t count = condition.executor->SelectExpression(rows, passing);
    if (count < rows.size()) rows.Slice(passing, count);
  }
}

}  // namespace lochan::engine
