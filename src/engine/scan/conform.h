#pragma once

#include <optional>
#include <vector>

#include "core/definitions.h"
#include "engine/duckdb.h"

// Rows keep the shape in which they were written. Field ids map it to the table's shape of today.
namespace lochan::engine {

struct StoredField {
  std::optional<FieldId> id;
  LogicalType type;
  std::vector<StoredField> children;  // As those of a Column.
};

StoredField StoredFieldOf(const Column& column);
StoredField StoredFieldOf(const MultiFileColumnDefinition& parquet_column);

// Whether the stored values can be used as they are.
bool IsSameShape(const StoredField& stored, const Column& wanted);

// Fills `target`, which has the type of `wanted`. It may then share memory with `source`.
void Conform(const StoredField& stored, const Column& wanted, Vector& source, Vector& target,
             idx_t count);

// What the column holds in rows that were written before it was added.
Value InitialDefault(const Column& column);

}  // namespace lochan::engine
