#include "engine/write/value_rows.h"

#include <algorithm>

namespace lochan::engine {
namespace {

// Null unless `cell` is a parameter, a constant, or one plain cast of a constant.
const Value* GivenValueOf(const Expression& cell) {
  if (cell.GetExpressionClass() == ExpressionClass::BOUND_PARAMETER)
    return &cell.Cast<BoundParameterExpression>().parameter_data->GetValue();
  const Expression* inner = &cell;
  if (cell.GetExpressionClass() == ExpressionClass::BOUND_CAST &&
      !cell.Cast<BoundCastExpression>().try_cast) {
    inner = cell.Cast<BoundCastExpression>().child.get();
  }
  if (inner->GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) return nullptr;
  const Value& value = inner->Cast<BoundConstantExpression>().value;
  return value.type() == inner->return_type ? &value : nullptr;
}

void EvaluateCell(ClientContext& context, const Expression& cell, Vector& column, idx_t row) {
  Vector result(cell.return_type);
  ExpressionExecutor(context, cell).ExecuteExpression(result);
  VectorOperations::Copy(result, column, 1, 0, row);
}

struct UncastCell {
  const Expression* expression;
  const Value* value;
  Vector* column;
  idx_t row;
};

// Their values are of one type, and their columns of another.
void CastTogether(ClientContext& context, std::span<const UncastCell> cells) {
  Vector given(cells[0].value->type(), cells.size());
  for (idx_t i = 0; i < cells.size(); ++i) given.SetValue(i, *cells[i].value);
  Vector cast(cells[0].column->GetType(), cells.size());
  try {
    // Not TryCast(): that of text to TIMESTAMPTZ gives NULL for a bad value, and reports success.
    VectorOperations::Cast(context, given, cast, cells.size());
  } catch (const ConversionException&) {
    // A literal's own cast knows its place in the statement.
    for (const UncastCell& cell : cells) {
      if (!cell.expression->HasParameter())
        EvaluateCell(context, *cell.expression, *cell.column, cell.row);
    }
    throw;
  }
  for (idx_t i = 0; i < cells.size(); ++i)
    VectorOperations::Copy(cast, *cells[i].column, i + 1, i, cells[i].row);
}

}  // namespace

void EvaluateValueRows(ClientContext& context, std::span<const ValueRow> rows, DataChunk& out) {
  std::vector<std::vector<UncastCell>> groups;
  for (idx_t row = 0; row < rows.size(); ++row) {
    for (idx_t place = 0; Vector& column : out.data) {
      const Expression& cell = *rows[row][place++];
      const Value* value = GivenValueOf(cell);
      if (value == nullptr) {
        EvaluateCell(context, cell, column, row);
      } else if (value->IsNull()) {
        FlatVector::SetNull(column, row, true);
      } else if (value->type() == column.GetType()) {
        column.SetValue(row, *value);
      } else {
        const auto found = std::ranges::find_if(groups, [&](const auto& group) {
          return group.size() < STANDARD_VECTOR_SIZE && group[0].value->type() == value->type() &&
                 group[0].column->GetType() == column.GetType();
        });
        (found != groups.end() ? *found : groups.emplace_back())
            .push_back({&cell, value, &column, row});
      }
    }
  }
  for (const auto& group : groups) CastTogether(context, group);
  out.SetCardinality(rows.size());
}

}  // namespace lochan::engine
