#pragma once

#include <map>
#include <span>

#include "catalog/driver.h"

// How tables are partitioned and sorted.
namespace lochan {

struct Arrangement {
  std::optional<Partitioning> partitioning;
  std::optional<Sorting> sorting;
};

Statements SelectArrangements(SnapshotId snapshot);
// Takes the results of those statements.
std::map<ObjectId, Arrangement> ReadArrangements(std::span<const Rows> results);

}  // namespace lochan
