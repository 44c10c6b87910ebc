#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "core/calendar.h"
#include "core/types.h"

namespace lochan {

// A value in a form that orders as its column does. Integers, decimals (scaled), dates and times
// (in nanoseconds) are Int128; text, blobs and UUIDs are bytes.
using Scalar = std::variant<Int128, double, std::string>;

// Reads the text that the format uses for statistics. Empty if the text cannot be read exactly, or
// if the format keeps no bounds for the type.
std::optional<Scalar> ParseScalar(Type type, std::string_view text);

// SQL's order, in which NaN equals itself and is above every number. Both are of one column.
std::weak_ordering Compare(const Scalar& left, const Scalar& right);

bool IsNan(const Scalar& value);

}  // namespace lochan
