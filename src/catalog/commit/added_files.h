#pragma once

#include <string_view>

#include "catalog/commit/draft.h"
#include "catalog/commit/head.h"

// What a commit does for files that were written outside the lake.
namespace lochan {

// Fills in the mappings of each table that gains such a file. Throws kConflict if another
// transaction has added one of the same paths since ours began. It costs other commits nothing.
void PrepareAddedFiles(Session& session, const PendingCommit& pending, std::string_view data_path,
                       Head& head);

// The id of a mapping among `known` that equals `mapping`, which is written and added if need be.
int64_t ProvideMapping(ObjectId table, const std::shared_ptr<const NameMapping>& mapping,
                       NameMappings& known, Draft& draft);

}  // namespace lochan
