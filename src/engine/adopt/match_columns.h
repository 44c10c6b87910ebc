#pragma once

#include <map>

#include "core/definitions.h"
#include "core/name_mapping.h"
#include "engine/duckdb.h"

namespace lochan::engine {

struct MatchOptions {
  bool allow_missing = false;
  bool ignore_extra_columns = false;
  bool hive_partitioning = true;
};

// Where a file keeps each of a table's columns.
struct ColumnMatch {
  NameMapping mapping;  // In the table's order, so that files share it whatever theirs.
  std::map<FieldId, const ParquetColumnSchema*> stored_leaves;  // They belong to the reader.
  std::map<FieldId, Value> constants;  // Columns that come from the path, or are missing.
};

// Matches by name, whatever its case. A column comes from the path only if the file does not have
// it in a type that fits. A file that does not suit the table is kInvalid.
ColumnMatch MatchColumns(const Table& table, const ParquetReader& reader,
                         const MatchOptions& options);

// Whether a leaf of the type holds every value of the stored one, just as it is.
bool HoldsExactly(Type type, const LogicalType& stored);

}  // namespace lochan::engine
