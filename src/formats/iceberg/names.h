#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/definitions.h"
#include "core/name_mapping.h"

// A table's one name mapping, which gives field ids to the files that have none.
namespace lochan::formats::iceberg {

inline constexpr const char* kNameMappingProperty = "schema.name-mapping.default";

struct MappedNames {
  FieldId id;
  std::vector<std::string> names;
  std::vector<MappedNames> fields;
};
using TableNames = std::vector<MappedNames>;

// Adds what one of the lake's mappings says, unless a name is taken. `columns` are the table's.
void AddNames(const NameMapping& mapping, const Columns& columns, TableNames& names);
// By its very spelling.
const MappedNames* FindByName(const TableNames& names, std::string_view name);
// What Iceberg calls the part of a list or a map that is at that place.
const char* PartName(TypeId type, size_t place);

std::string TextOfNames(const TableNames& names);
// By field id. What is malformed is kInvalid.
std::map<FieldId, std::vector<std::string>> ParseNames(std::string_view text);

}  // namespace lochan::formats::iceberg
