#pragma once

#include "core/environment.h"

namespace lochan::engine {

// The machine's clock, and randomness that is fit for keys and differs in a forked process.
Environment& SystemEnvironment();

}  // namespace lochan::engine
