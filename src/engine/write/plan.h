#pragma once

#include "engine/duckdb.h"

// From DuckDB's logical operators that change rows to our one physical operator.
namespace lochan::engine {

struct Planning {
  ClientContext& context;
  PhysicalPlanGenerator& planner;
  Catalog& catalog;
  PhysicalOperator& input;
};

PhysicalOperator& PlanWrite(const Planning& planning, LogicalCreateTable& op);
// The input has every column of the table, in order.
PhysicalOperator& PlanWrite(const Planning& planning, LogicalInsert& op);
PhysicalOperator& PlanWrite(const Planning& planning, LogicalUpdate& op);
PhysicalOperator& PlanWrite(const Planning& planning, LogicalDelete& op);
PhysicalOperator& PlanWrite(const Planning& planning, LogicalMergeInto& op);

}  // namespace lochan::engine
