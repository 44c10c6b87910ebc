#pragma once

#include <string>

#include "engine/attach/transaction.h"

// PARTITIONED BY and SORTED BY.
namespace lochan::engine {

// No keys means none. Keys that the table already has change nothing.
void SetPartitionKeys(LakeTransaction& transaction, Table& table,
                      const vector<unique_ptr<ParsedExpression>>& keys);
void SetSortKeys(LakeTransaction& transaction, Table& table, const vector<OrderByNode>& orders);

// The sort keys in DuckDB's dialect, over a chunk of the table's columns.
vector<BoundOrderByNode> BindSortKeys(LakeTransaction& transaction, const Table& table);

bool IsSortedBy(const Table& table, const std::string& column);
void RenameInSortKeys(LakeTransaction& transaction, Table& table, const std::string& from,
                      const std::string& to);

}  // namespace lochan::engine
