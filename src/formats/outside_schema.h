#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/definitions.h"

namespace lochan::formats {

// How data files know a field, whatever it is called since.
struct StoredAs {
  std::string name;
  std::optional<int64_t> id;                  // If it has one, that counts and not the name.
  std::vector<std::string> names_without_id;  // If so, for the files that have no ids at all.

  bool operator==(const StoredAs&) const = default;
};

// The columns of a table in another format. Their ids may hold for this schema alone.
struct OutsideSchema {
  Columns columns;
  std::map<FieldId, StoredAs> stored_as;  // For each field.
  // Those that have one value in a file, which the table gives and the file need not hold.
  std::vector<FieldId> partition_columns;
  // In place of those: how the writer groups its rows, as far as a lake can do the same.
  std::vector<PartitionKey> partition_keys;
  bool has_lasting_ids = false;  // Then the ids are the table's own, in all its schemas.

  bool operator==(const OutsideSchema&) const = default;
};

}  // namespace lochan::formats
