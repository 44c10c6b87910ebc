#pragma once

#include "engine/functions/lake_function.h"
#include "engine/streams/hot_view.h"

// What the functions of streams and those of their nodes share.
namespace lochan::engine {

// With fresh watermarks, unless the transaction has looked before.
const HotView& PresentHotView(const Call& call);

// NULL for the start of time, by which nothing is known.
Value TimeOrNull(Instant time);

}  // namespace lochan::engine
