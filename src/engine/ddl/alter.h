#pragma once

#include "engine/attach/transaction.h"

namespace lochan::engine {

// ALTER and COMMENT ON, for a table or view. No file is rewritten.
void AlterMember(LakeTransaction& transaction, ObjectId id, AlterInfo& info);

// Several such changes at once. `altered` has other columns, tags or keys than `before`, each leaf
// of its old type or a wider one. Defaults and keys are made to follow them.
void AlterWhole(LakeTransaction& transaction, std::shared_ptr<const Table> before, Table altered);

}  // namespace lochan::engine
