#pragma once

#include <memory>

#include "engine/attach/transaction.h"
#include "engine/write/group_writer.h"

namespace lochan::engine {

// Places the table's rows as it asks to have new ones placed.
Placement PlacementOf(std::shared_ptr<const Table> table);

// The partition of the table's present partitioning that has these values.
Partition PartitionWith(const Table& table, PartitionValues values, const WriteOptions& options);

// Sorts all the rows before it writes any. So each partition gets whole files, and only one is open
// at a time, however many there are. `destination` and `columns` must outlive it.
std::unique_ptr<GroupWriter> MakeArrangedSeries(LakeTransaction& transaction,
                                                const Destination& destination,
                                                const Columns& columns, Placement placement);

}  // namespace lochan::engine
