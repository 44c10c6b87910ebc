#pragma once

#include <span>

#include "catalog/commit/request.h"
#include "catalog/lake.h"

namespace lochan {

// Commits the requests in one catalog transaction, a snapshot each, and tells each what came of it.
// If there are several, all must be appends, and a failure that may be the fault of any one of them
// is told to none.
void CommitTogether(Lake& lake, std::span<CommitRequest* const> requests) noexcept;

}  // namespace lochan
