#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace lochan {

__extension__ using Int128 = __int128;
using Instant = std::chrono::sys_time<std::chrono::microseconds>;

// Nanoseconds since 1970 of an ISO 8601 date or timestamp, as DuckDB and PostgreSQL print them.
// Text without an offset is taken as UTC. The infinities lie beyond every finite value.
std::optional<Int128> ParseTimestampNanos(std::string_view text);
// Nanoseconds since midnight of `HH:MM:SS[.fraction]`.
std::optional<Int128> ParseTimeNanos(std::string_view text);

std::optional<Instant> ParseInstant(std::string_view text);
// As in `2024-01-15 12:30:00.123456+00`.
std::string FormatInstant(Instant instant);

}  // namespace lochan
