#pragma once

#include <string>

#include "formats/delta/actions.h"
#include "formats/outside_schema.h"

namespace lochan::formats::delta {

// A type, or a change of type, that we do not know is kUnsupported. `location` is for messages.
OutsideSchema ReadSchema(const Metadata& metadata, const Protocol& protocol,
                         const std::string& location);

// The columns in Delta's types that hold their values. One that has none is kUnsupported.
Columns InDeltaTypes(Columns columns);
// For such columns.
std::string SchemaToJson(const Columns& columns);

}  // namespace lochan::formats::delta
