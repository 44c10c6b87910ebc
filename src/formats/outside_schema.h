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
  std::optional<int64_t> id;  // If it has one, that counts and not the name.

  bool operator==(const StoredAs&) const = default;
};

// The columns of a table in another format. Their ids are ours, and hold for this schema alone.
struct OutsideSchema {
  Columns columns;
  std::map<FieldId, StoredAs> stored_as;  // For each field.
  // Those that have one value in a file, which the table gives and the file need not hold.
  std::vector<FieldId> partition_columns;

  bool operator==(const OutsideSchema&) const = default;
};

}  // namespace lochan::formats
