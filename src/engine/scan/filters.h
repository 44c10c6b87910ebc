#pragma once

#include <memory>
#include <vector>

#include "core/definitions.h"
#include "core/predicate.h"
#include "engine/duckdb.h"

// What becomes of the filters that DuckDB pushes into a scan.
namespace lochan::engine {

// Whether to count the bounds that a top-N tightens as it runs.
enum class Bounds : uint8_t { kFixed, kAsOfNow };

// Each gives the condition that lets all through where it cannot say better.
Predicate ComparisonPredicate(const Column& column, ExpressionType comparison,
                              const Value& constant);
Predicate NullPredicate(const Column& column, Predicate::Kind kind);

// A condition that every row passing `filter` meets.
Predicate ToPredicate(const TableFilter& filter, const Column& column,
                      Bounds bounds = Bounds::kFixed);

// Whether DuckDB's Parquet reader can be trusted to skip no row that passes.
bool IsSafeForParquet(const TableFilter& filter, const Column& column);

// Applies the filters that no reader has. For one thread.
class RowFilter {
 public:
  explicit RowFilter(ClientContext& context) : context_(context) {}

  void Add(const TableFilter& filter, const LogicalType& type, idx_t column);
  void Apply(DataChunk& rows);

 private:
  struct Condition {
    unique_ptr<Expression> expression;
    std::unique_ptr<ExpressionExecutor> executor;
  };

  ClientContext& context_;
  std::vector<Condition> conditions_;
};

}  // namespace lochan::engine
