#pragma once

#include "engine/events/event_queries.h"

namespace lochan::engine {

// Reads `sequence by … with maxspan=… [ … ] [ … ] until [ … ]`. A step's category is the value of
// `category_field`. What it cannot take is kInvalid.
Sequence ParseEqlSequence(std::string_view query, const Table& table,
                          const std::string& category_field);

}  // namespace lochan::engine
