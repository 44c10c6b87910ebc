#pragma once

#include <optional>
#include <vector>

#include "core/contents.h"
#include "core/stats.h"
#include "formats/iceberg/manifest.h"

// The lake's date parts are those of the calendar, and Iceberg's count from 1970. So Iceberg's
// `day` is the lake's year, month and day together.
namespace lochan::formats::iceberg {

// With those of the table's keys that Iceberg has too. Its id is 0 if there are none.
PartitionSpec SpecOf(const Table& table);
// Whether that makes the very partitions that the lake does.
bool IsWholeSpec(const PartitionSpec& spec, const Table& table);
// For a table with the lake's own types. A field that the lake has no key for is kUnsupported.
std::vector<PartitionKey> KeysOf(const PartitionSpec& spec, const Columns& columns);

// Of a field of SpecOf(), where the columns have served types.
Type ResultType(const PartitionField& field, const Columns& columns);

// The field's value for a column's value, in the form of a bound. Empty if there is none.
std::optional<std::string> PartitionValueOf(const PartitionField& field, Type type,
                                            const Scalar& value);

// The one partition of SpecOf(table) that all the file's rows are in, if that is certain. It goes
// by bounds, since other writers take date parts in their own time zones.
std::optional<PartitionTuple> TupleOf(const PartitionSpec& spec, const Table& table,
                                      const DataFile& file, const StatsByField& stats);

}  // namespace lochan::formats::iceberg
