#pragma once

#include "engine/scan/table_scan.h"
#include "engine/search/narrowing.h"

// A TableScan as DuckDB runs it, whatever kind of table it reads.
namespace lochan::engine {

struct RunningScan final : public GlobalTableFunctionState {
  RunningScan(const TableFunctionInitInput& input, ScanSpec spec, const FileEntries& files,
              std::function<bool(size_t)> is_wanted, Narrowing narrowing)
      : scan(std::move(spec), files, std::move(is_wanted), narrowing.groups),
        of_indexes(std::move(narrowing.account)),
        projection(input.projection_ids) {}
  idx_t MaxThreads() const override { return std::max<idx_t>(scan.piece_count(), 1); }

  TableScan scan;
  decltype(Narrowing::account) of_indexes;
  vector<idx_t> projection;    // Empty unless some columns are read only to filter by.
  size_t file_count = 0;       // Of the whole table, if the query is profiled.
  bool tells_of_files = true;  // Which it opened would tell a tenant of the others' values.
};

// What a scan knows of the filters that stay above it, and run on its rows.
struct NotedFilters {
  void Add(ClientContext& context, const LogicalGet& get, const Table& table,
           const vector<unique_ptr<Expression>>& filters);

  Predicate predicate;
  std::string text;
};

// `start` must give a RunningScan. Projections and filters are pushed into it.
TableFunction ScanningFunction(const std::string& name, const vector<LogicalType>& arguments,
                               table_function_bind_t bind, table_function_init_global_t start);

}  // namespace lochan::engine
