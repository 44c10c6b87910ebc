#pragma once

#include <vector>

#include "core/definitions.h"

namespace lochan {

// Whether a column may change from one type to the other: every value stays exactly what it was.
// A TIMESTAMP that becomes a TIMESTAMPTZ is taken as UTC.
bool CanWiden(Type from, Type to);

// The fields whose bounds, as text, no longer hold: a FLOAT's 0.1 is less than the DOUBLE that it
// becomes.
std::vector<FieldId> FieldsWithOutgrownBounds(const Columns& before, const Columns& after);

}  // namespace lochan
