#pragma once

#include "engine/attach/transaction.h"

namespace lochan::engine {

// Moves the table's committed inlined rows and deletions to files, with their history, so that
// every snapshot reads as before. Gives the number of rows, deleted ones included.
int64_t FlushInlined(LakeTransaction& transaction, const std::shared_ptr<const Table>& table,
                     bool dry_run);

}  // namespace lochan::engine
