#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/contents.h"
#include "core/definitions.h"
#include "core/predicate.h"

namespace lochan {

// To and from `ducklake_partition_column.transform`.
PartitionKey ParsePartitionKey(FieldId field, std::string_view transform);
std::string TransformText(const PartitionKey& key);

// What each key of a partitioned table is called in a path: `region`, `year`, `bucket_id`.
std::vector<std::string> PartitionNames(const Table& table);
// As in `region=north/year=2024/`. Empty if a part would be too long for a folder's name.
std::string PartitionFolder(std::span<const std::string> names, const PartitionValues& values);

// False only when the file's partition values rule out every row.
bool PartitionMayMatch(const Predicate& predicate, const Table& table, const DataFile& file);

}  // namespace lochan
