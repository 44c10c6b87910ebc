#pragma once

#include <span>
#include <string>

#include "core/definitions.h"
#include "engine/duckdb.h"

// Changes to a tree of columns. A path has a column's name and then those of its fields, with
// `element`, `key` and `value` for the parts of lists and maps.
namespace lochan::engine {

using FieldPath = std::span<const std::string>;

// Null if there is none.
Column* FindByPath(Columns& columns, FieldPath path);
Column& RequireByPath(Columns& columns, FieldPath path);
// The table's columns for an empty path, and else the fields of the struct that it names.
Columns& FieldsAt(Columns& columns, FieldPath path);

// Widens the column's leaves to those of `type`. A struct's fields are matched by name: those that
// `type` lacks are dropped, and its new ones are numbered from `next` up.
void EvolveColumn(Column& column, const LogicalType& type, FieldId& next);

}  // namespace lochan::engine
