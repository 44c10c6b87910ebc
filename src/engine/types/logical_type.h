#pragma once

#include <functional>

#include "core/calendar.h"
#include "core/definitions.h"
#include "engine/duckdb.h"

namespace lochan::engine {

LogicalType ToLogicalType(const Column& column);
vector<LogicalType> ToLogicalTypes(const Columns& columns);
// The column's shape, with another type at each leaf.
LogicalType WithLeaves(const Column& column, const std::function<LogicalType(const Column&)>& leaf);

// Numbers the column and its fields from `next` up, depth first. A type that the format lacks is
// kUnsupported.
Column MakeColumn(std::string name, const LogicalType& type, FieldId& next);

// Without its parts. `column` is for the message.
Type TypeOf(const std::string& column, const LogicalType& type);

// Casts to the type of `target`. False unless the result reads back as the same values.
[[nodiscard]] bool CastExactly(Vector& values, Vector& target, idx_t count);

// The columns that the format reserves in data files.
Column RowIdColumn();
Column SnapshotIdColumn();

inline Instant ToInstant(const Value& time) {
  return Instant(std::chrono::microseconds(time.GetValueUnsafe<int64_t>()));
}
inline Value ToValue(Instant time) {
  return Value::TIMESTAMPTZ(timestamp_tz_t(time.time_since_epoch().count()));
}

}  // namespace lochan::engine
