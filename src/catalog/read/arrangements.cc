#include "catalog/read/arrangements.h"

#include "catalog/read/visibility.h"
#include "catalog/row_reader.h"
#include "core/partitioning.h"
#include "core/text.h"

namespace lochan {

Statements SelectArrangements(SnapshotId snapshot) {
  return {
      SelectVisible(
          R"(i.table_id, i.partition_id, k.column_id, k."transform", (SELECT count(DISTINCT c.column_type) )"
          "FROM @ducklake_column c WHERE c.table_id = i.table_id AND c.column_id = k.column_id)",
          "@ducklake_partition_info i JOIN @ducklake_partition_column k "
          "ON k.table_id = i.table_id AND k.partition_id = i.partition_id",
          snapshot, "ORDER BY i.partition_id, k.partition_key_index"),
      SelectVisible(
          "i.table_id, i.sort_id, k.expression, k.dialect, k.sort_direction, k.null_order",
          "@ducklake_sort_info i JOIN @ducklake_sort_expression k ON k.table_id = i.table_id AND "
          "k.sort_id = i.sort_id",
          snapshot, "ORDER BY i.sort_id, k.sort_key_index"),
  };
}

std::map<ObjectId, Arrangement> ReadArrangements(std::span<const Rows> results) {
  std::map<ObjectId, Arrangement> tables;
  for (const Cells& cells : results[0]) {
    RowReader row(cells, "ducklake_partition_column");
    auto& partitioning = tables[row.Get<ObjectId>()].partitioning;
    if (const auto id = row.Get<ObjectId>(); !partitioning || partitioning->id != id)
      partitioning = Partitioning{id, {}};
    const auto field = row.Get<FieldId>();
    partitioning->keys.push_back(ParsePartitionKey(field, FoldCase(row.Text())));
    partitioning->keys.back().was_retyped = row.Integer() > 1;
  }
  for (const Cells& cells : results[1]) {
    RowReader row(cells, "ducklake_sort_expression");
    auto& sorting = tables[row.Get<ObjectId>()].sorting;
    if (const auto id = row.Get<ObjectId>(); !sorting || sorting->id != id)
      sorting = Sorting{id, {}};
    sorting->keys.push_back(
        {row.Text(), row.Text(), row.MaybeText() == "DESC", row.MaybeText() == "NULLS_FIRST"});
  }
  return tables;
}

}  // namespace lochan
