#pragma once

#include <string>
#include <vector>

#include "core/ids.h"

namespace lochan {

// Gives a field id to a column of a file that was written outside the lake.
struct MappedField {
  std::string source_name;
  FieldId target;
  bool is_partition = false;  // Its value is in a folder of the path, `source_name=value/`.
  std::vector<MappedField> children;

  bool operator==(const MappedField&) const = default;
};

// It never changes, so a column may be renamed or dropped without regard to it. What it leaves out
// of a file is not read.
using NameMapping = std::vector<MappedField>;

}  // namespace lochan
