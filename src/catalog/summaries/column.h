#pragma once

#include <string>
#include <vector>

#include "catalog/driver.h"
#include "core/range_pack.h"

namespace lochan {

// What files are pruned by: a leaf column's statistics, or the values of a partition key.
struct PruningColumn {
  // `field` is one of the table's, or a PartitionKeyField().
  PruningColumn(const Table& of, FieldId field);

  // Ranges that were read under another kind do not serve.
  std::string Kind() const;
  // Of the files with ids in [first, end).
  Statement SelectRanges(FileId first, FileId end) const;
  std::vector<FileRange> ReadRanges(const Rows& rows) const;
  // That of a file for which the catalog has nothing.
  ValueRange Unknown() const { return RangeOf(type, {}); }

  ObjectId table;
  FieldId id;
  Type type{TypeId::kInt64};
  bool is_nested = false;
  std::optional<ObjectId> partitioning;
};

}  // namespace lochan
