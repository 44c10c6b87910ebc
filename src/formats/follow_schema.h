#pragma once

#include <map>
#include <set>
#include <string>

#include "formats/outside_schema.h"

namespace lochan::formats {

// A table's schema in the field ids of the lake's table that follows it.
struct FollowedSchema {
  OutsideSchema schema;
  std::map<FieldId, FieldId> source_ids;  // For each field, its id in the source's own schema.
  std::set<FieldId> new_fields;
};

// A field of `table` keeps its id if the source has one with its stored name, of its type or a
// wider one. The others are dropped, and new ones come last, numbered from `next` up.
// Where the source's ids last, its order is kept, and so is each id that is still free.
FollowedSchema FollowSchema(const OutsideSchema& source, const Columns& table,
                            const std::map<FieldId, std::string>& stored_names, FieldId& next);

}  // namespace lochan::formats
