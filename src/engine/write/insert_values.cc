#include "engine/write/insert_values.h"

#include <algorithm>

#include "duckdb/optimizer/optimizer_extension.hpp"
#include "duckdb/parser/expression/cast_expression.hpp"
#include "duckdb/parser/statement/insert_statement.hpp"
#include "duckdb/parser/tableref/expressionlistref.hpp"
#include "duckdb/planner/operator/logical_expression_get.hpp"
#include "duckdb/planner/operator/logical_extension_operator.hpp"
#include "engine/ddl/table_entry.h"
#include "engine/types/logical_type.h"
#include "engine/write/table_writer.h"
#include "engine/write/value_rows.h"

namespace lochan::engine {
namespace {

struct ValuesToInsert {
  WritePlan plan;
  vector<LogicalType> types;
  std::vector<ValueRow> rows;  // They point into these two.
  vector<vector<unique_ptr<Expression>>> given;
  vector<unique_ptr<Expression>> defaults;
};

class InsertValuesOperator final : public PhysicalOperator {
 public:
  InsertValuesOperator(PhysicalPlan& owner, ValuesToInsert values)
      : PhysicalOperator(owner, PhysicalOperatorType::EXTENSION, {LogicalType::BIGINT}, 1),
        values_(std::move(values)) {}

  string GetName() const override { return "DUCKLAKE_INSERT"; }
  InsertionOrderPreservingMap<string> ParamsToString() const override {
    InsertionOrderPreservingMap<string> lines;
    lines["Table"] = values_.plan.table->name;
    return lines;
  }
  bool IsSource() const override { return true; }

  bound_parameter_map_t own_parameters;  // Those that DuckDB no longer sets.

 protected:
  SourceResultType GetDataInternal(ExecutionContext& context, DataChunk& result,
                                   OperatorSourceInput& /*input*/) const override {
    TableWriter writer(context.client, values_.plan, types);
    TableWriter::Feeds feeds;
    const bool is_one_chunk = values_.rows.size() <= STANDARD_VECTOR_SIZE;
    for (std::span rest = values_.rows; !rest.empty();) {
      if (context.client.interrupted) throw InterruptException();
      const auto some = rest.first(std::min<size_t>(rest.size(), STANDARD_VECTOR_SIZE));
      rest = rest.subspan(some.size());
      DataChunk rows;
      rows.InitializeEmpty(values_.types);
      for (Vector& column : rows.data) column.Initialize(false, some.size());
      EvaluateValueRows(context.client, some, rows);
      is_one_chunk ? writer.InsertAll(rows) : writer.Insert(feeds, rows);
    }
    writer.HandOver(feeds);
    writer.Finish();
    result.SetCardinality(1);
    result.SetValue(0, 0, Value::BIGINT(writer.changed_rows()));
    return SourceResultType::FINISHED;
  }

 private:
  ValuesToInsert values_;
};

class LogicalInsertValues final : public LogicalExtensionOperator {
 public:
  explicit LogicalInsertValues(ValuesToInsert values) : values_(std::move(values)) {}

  PhysicalOperator& CreatePlan(ClientContext& /*context*/,
                               PhysicalPlanGenerator& planner) override {
    return planner.Make<InsertValuesOperator>(std::move(values_));
  }
  vector<ColumnBinding> GetColumnBindings() override { return {ColumnBinding(0, 0)}; }
  bool SupportSerialization() const override { return false; }

 protected:
  void ResolveTypes() override { types = {LogicalType::BIGINT}; }

 private:
  ValuesToInsert values_;
};

// Null unless the insert takes a list without subqueries, as it is.
LogicalExpressionGet* ListOf(const LogicalInsert& insert) {
  using enum LogicalOperatorType;
  if (insert.children.empty() || insert.children[0]->type != LOGICAL_PROJECTION) return nullptr;
  const LogicalOperator& projection = *insert.children[0];
  if (projection.children[0]->type != LOGICAL_EXPRESSION_GET) return nullptr;
  auto& list = projection.children[0]->Cast<LogicalExpressionGet>();
  if (list.children[0]->type != LOGICAL_DUMMY_SCAN || list.expr_types != insert.expected_types)
    return nullptr;
  for (idx_t place = 0; const auto& column : projection.expressions) {
    if (column->GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF ||
        column->Cast<BoundColumnRefExpression>().binding !=
            ColumnBinding(list.table_index, place++))
      return nullptr;
  }
  return &list;
}

void ReplaceInsertOfValues(OptimizerExtensionInput& /*input*/, unique_ptr<LogicalOperator>& plan) {
  using enum LogicalOperatorType;
  const bool is_wrapped =
      (plan->type == LOGICAL_EXECUTE || plan->type == LOGICAL_PREPARE) && !plan->children.empty();
  unique_ptr<LogicalOperator>& statement = is_wrapped ? plan->children[0] : plan;
  if (statement->type != LOGICAL_INSERT) return;
  auto& insert = statement->Cast<LogicalInsert>();
  const auto* entry = dynamic_cast<const LakeTableEntry*>(&insert.table);
  LogicalExpressionGet* list = entry != nullptr && !insert.return_chunk ? ListOf(insert) : nullptr;
  if (list == nullptr) return;

  ValuesToInsert values{.plan = {.catalog = &insert.table.catalog, .table = entry->table()},
                        .types = entry->GetTypes(),
                        .given = std::move(list->expressions),
                        .defaults = std::move(insert.bound_defaults)};
  for (const auto& given : values.given) {
    ValueRow& row = values.rows.emplace_back(values.types.size());
    for (idx_t column = 0; column < row.size(); ++column) {
      const idx_t place =
          insert.column_index_map.empty() ? column : insert.column_index_map[PhysicalIndex(column)];
      row[column] =
          (place == DConstants::INVALID_INDEX ? values.defaults[column] : given[place]).get();
    }
  }
  statement = make_uniq<LogicalInsertValues>(std::move(values));
}

bool IsLiteral(const ParsedExpression& cell) {
  return cell.GetExpressionClass() == ExpressionClass::CAST
             ? IsLiteral(*cell.Cast<CastExpression>().child)
             : cell.GetExpressionClass() == ExpressionClass::CONSTANT;
}

// Any other expression may mean something else when it is bound again: a parameter's type may
// decide what is computed, and a variable is read at binding.
bool HasOnlyParametersAndLiterals(const SQLStatement& statement) {
  if (statement.type != StatementType::INSERT_STATEMENT) return false;
  const auto list = statement.Cast<InsertStatement>().GetValuesList();
  return list && std::ranges::all_of(list->values, [](const auto& row) {
           return std::ranges::all_of(row, [](const auto& cell) {
             return cell->GetExpressionClass() == ExpressionClass::PARAMETER ||
                    cell->GetExpressionClass() == ExpressionClass::DEFAULT || IsLiteral(*cell);
           });
         });
}

}  // namespace

void RegisterInsertValues(DBConfig& config) {
  OptimizerExtension::Register(config, {.pre_optimize_function = ReplaceInsertOfValues});
}

void OfferParameters(PreparedStatementData& prepared,
                     const case_insensitive_map_t<BoundParameterData>& values) {
  auto* insert = prepared.physical_plan
                     ? dynamic_cast<InsertValuesOperator*>(&prepared.physical_plan->Root())
                     : nullptr;
  if (insert == nullptr) return;
  // A client that asks for each parameter's type, and binds that, goes on being told.
  const auto is_of_another_type = [&](const auto& parameter) {
    const auto given = values.find(parameter.first);
    return given != values.end() && !given->second.GetValue().IsNull() &&
           given->second.GetValue().type() != parameter.second->return_type;
  };
  if (std::ranges::any_of(prepared.value_map, is_of_another_type) &&
      HasOnlyParametersAndLiterals(*prepared.unbound_statement))
    insert->own_parameters = std::exchange(prepared.value_map, {});
  for (const auto& [name, parameter] : insert->own_parameters) {
    const auto given = values.find(name);
    if (given == values.end())
      throw BinderException("Could not find parameter with identifier %s", name);
    parameter->SetValue(given->second.GetValue());
  }
}

}  // namespace lochan::engine
