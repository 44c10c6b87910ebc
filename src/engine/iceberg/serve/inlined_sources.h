#pragma once

#include "engine/iceberg/serve/sources.h"

namespace lochan::engine {

// One for each partition of each recent insert, so that clients see those as appends. Older inserts
// are taken together, so that a table which is never flushed does not get a file for each.
SourceList SourcesOfInlined(const Sources::Request& request,
                            const std::vector<std::shared_ptr<const InlinedRows>>& batches);

}  // namespace lochan::engine
