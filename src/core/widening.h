#pragma once

#include "core/types.h"

namespace lochan {

// Whether a column may change from one type to the other: every value stays exactly what it was.
// A TIMESTAMP that becomes a TIMESTAMPTZ is taken as UTC.
bool CanWiden(Type from, Type to);

}  // namespace lochan
