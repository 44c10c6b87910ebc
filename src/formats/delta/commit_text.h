#pragma once

#include <string>

#include "core/calendar.h"
#include "core/definitions.h"
#include "formats/delta/actions.h"

namespace lochan::formats::delta {

// The least that a table with these columns needs.
Protocol ProtocolFor(const Columns& columns);

// A commit's file. The paths must lie in `location` itself, and need no escapes.
std::string CommitText(const Actions& actions, const std::string& location, Instant now);

}  // namespace lochan::formats::delta
