#pragma once

#include "engine/attach/transaction.h"

namespace lochan::engine {

// ALTER and COMMENT ON, for a table or view. No file is rewritten.
void AlterMember(LakeTransaction& transaction, ObjectId id, AlterInfo& info);

}  // namespace lochan::engine
