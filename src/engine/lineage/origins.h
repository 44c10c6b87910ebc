#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/lineage.h"
#include "engine/attach/transaction.h"

namespace lochan::engine {

// Where the columns of a bound plan come from, before it is optimized.
class Origins {
 public:
  using Origin = std::pair<LineageSource, LineageColumn>;
  using OriginSet = std::set<Origin>;

  // What went into a temporary table, by its name in lower case.
  using Staged = std::map<std::string, std::vector<LineageRecord>>;

  // Sources in `lake` are known by their ids, and all others by name. A temporary table stands for
  // its own sources, if it has any.
  Origins(LakeTransaction& lake, const Staged& staged) : lake_(lake), staged_(staged) {}

  // Takes in the operator and all below it.
  void Trace(LogicalOperator& op);

  OriginSet Of(const ColumnBinding& binding) const;
  OriginSet Of(const Expression& expression) const;
  // With those that only filter or join.
  const std::set<LineageSource>& sources() const { return sources_; }

 private:
  void TraceScan(LogicalGet& get);
  bool TraceStaged(LogicalGet& get);
  void TraceCommonTable(LogicalOperator& op);
  void TraceOwnColumns(LogicalOperator& op);
  std::vector<LineageSource> SourcesOf(const LogicalGet& get);
  OriginSet OfAllColumns(LogicalOperator& op) const;
  // Says whether anything was new.
  bool Add(const ColumnBinding& binding, const OriginSet& origins);
  bool AddColumns(idx_t table, LogicalOperator& from);
  void AddExpressions(idx_t table, const vector<unique_ptr<Expression>>& expressions);

  LakeTransaction& lake_;
  const Staged& staged_;
  std::map<std::pair<idx_t, idx_t>, OriginSet> columns_;
  std::set<LineageSource> sources_;
};

}  // namespace lochan::engine
