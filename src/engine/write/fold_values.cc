#include "engine/write/fold_values.h"

#include <algorithm>
#include <span>

#include "duckdb/optimizer/optimizer_extension.hpp"
#include "duckdb/planner/expression/bound_cast_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "duckdb/planner/operator/logical_column_data_get.hpp"
#include "duckdb/planner/operator/logical_expression_get.hpp"
#include "duckdb/planner/operator/logical_insert.hpp"

namespace lochan::engine {
namespace {

using ExpressionRows = std::span<const vector<unique_ptr<Expression>>>;

// Null unless `cell` is a constant, or one cast of a constant.
const Value* LiteralOf(const Expression& cell) {
  const Expression* inner = &cell;
  if (cell.GetExpressionClass() == ExpressionClass::BOUND_CAST) {
    inner = cell.Cast<BoundCastExpression>().child.get();
  }
  if (inner->GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) return nullptr;
  const Value& value = inner->Cast<BoundConstantExpression>().value;
  return value.type() == inner->return_type ? &value : nullptr;
}

// Casts the literals of each type together. False if a cell is no literal, or its cast fails.
bool FoldColumn(ClientContext& context, ExpressionRows rows, idx_t column, Vector& out) {
  std::vector<std::pair<idx_t, const Value*>> left;
  for (idx_t row = 0; row < rows.size(); ++row) {
    const Value* literal = LiteralOf(*rows[row][column]);
    if (literal == nullptr || rows[row][column]->return_type != out.GetType()) return false;
    left.emplace_back(row, literal);
  }
  while (!left.empty()) {
    const LogicalType& type = left.back().second->type();
    const auto differs = [&](const auto& cell) { return cell.second->type() != type; };
    const std::span alike(std::partition(left.begin(), left.end(), differs), left.end());
    Vector literals(type, alike.size());
    for (idx_t i = 0; i < alike.size(); ++i) literals.SetValue(i, *alike[i].second);
    Vector cast(out.GetType(), alike.size());
    std::string error;
    if (!VectorOperations::TryCast(context, literals, cast, alike.size(), &error)) return false;
    for (idx_t i = 0; i < alike.size(); ++i) out.SetValue(alike[i].first, cast.GetValue(i));
    left.resize(left.size() - alike.size());
  }
  return true;
}

// Null if DuckDB must evaluate the rows, or report what is wrong with them.
unique_ptr<LogicalOperator> FoldRows(ClientContext& context, const LogicalExpressionGet& values) {
  const auto is_plain = [](const LogicalType& type) { return !type.IsNested(); };
  if (!std::ranges::all_of(values.expr_types, is_plain)) return nullptr;
  auto folded = make_uniq<ColumnDataCollection>(Allocator::Get(context), values.expr_types);
  for (ExpressionRows rest = values.expressions; !rest.empty();) {
    const auto rows = rest.first(std::min<size_t>(rest.size(), STANDARD_VECTOR_SIZE));
    rest = rest.subspan(rows.size());
    DataChunk chunk;
    chunk.Initialize(context, values.expr_types, rows.size());
    for (idx_t column = 0; column < chunk.ColumnCount(); ++column) {
      if (!FoldColumn(context, rows, column, chunk.data[column])) return nullptr;
    }
    chunk.SetCardinality(rows.size());
    folded->Append(chunk);
  }
  return make_uniq<LogicalColumnDataGet>(values.table_index, values.expr_types, std::move(folded));
}

void FoldInsertedValues(OptimizerExtensionInput& input, unique_ptr<LogicalOperator>& plan) {
  using enum LogicalOperatorType;
  LogicalOperator* insert = plan.get();
  if (insert->type == LOGICAL_EXECUTE && !insert->children.empty()) {
    insert = insert->children[0].get();
  }
  if (insert->type != LOGICAL_INSERT || insert->children.empty() ||
      insert->Cast<LogicalInsert>().table.catalog.GetCatalogType() != "ducklake") {
    return;
  }
  unique_ptr<LogicalOperator>* source = insert->children.data();
  while ((*source)->type == LOGICAL_PROJECTION) source = (*source)->children.data();
  if ((*source)->type != LOGICAL_EXPRESSION_GET ||
      (*source)->children[0]->type != LOGICAL_DUMMY_SCAN) {
    return;
  }
  if (auto rows = FoldRows(input.context, (*source)->Cast<LogicalExpressionGet>())) {
    *source = std::move(rows);
  }
}

}  // namespace

void RegisterValuesFolding(DBConfig& config) {
  OptimizerExtension::Register(config, {.pre_optimize_function = FoldInsertedValues});
}

}  // namespace lochan::engine
