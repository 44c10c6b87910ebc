#include "formats/iceberg/names.h"

#include <algorithm>

#include "formats/json_fields.h"

namespace lochan::formats::iceberg {
namespace {

void AddNamesWithin(const NameMapping& mapping, TypeId parent, const Columns& columns,
                    TableNames& names) {
  for (size_t place = 0; const MappedField& field : mapping) {
    const std::string name =
        parent == TypeId::kStruct ? field.source_name : PartName(parent, place);
    ++place;
    const MappedNames* taken = FindByName(names, name);
    if (field.is_partition || (taken != nullptr && taken->id != field.target)) continue;
    auto own = std::ranges::find(names, field.target, &MappedNames::id);
    if (own == names.end()) own = names.insert(own, {field.target});
    if (taken == nullptr) own->names.push_back(name);
    const Column* column = FindField(columns, field.target);
    AddNamesWithin(field.children, column != nullptr ? column->type.id : TypeId::kStruct, columns,
                   own->fields);
  }
}

Json JsonOfNames(const TableNames& names) {
  Json list = Json::array();
  for (const MappedNames& field : names) {
    list.push_back({{"field-id", field.id.value}, {"names", field.names}});
    if (!field.fields.empty()) list.back()["fields"] = JsonOfNames(field.fields);
  }
  return list;
}

void ReadNames(const Json& parent, std::map<FieldId, std::vector<std::string>>& names) {
  for (const Json& field : ListAt(parent, "fields")) {
    for (const Json& name : ListAt(field, "names")) {
      if (const auto id = MaybeIntegerAt(field, "field-id"))
        names[{*id}].push_back(AsText(name, "names"));
    }
    ReadNames(field, names);
  }
}

}  // namespace

void AddNames(const NameMapping& mapping, const Columns& columns, TableNames& names) {
  AddNamesWithin(mapping, TypeId::kStruct, columns, names);
}

const MappedNames* FindByName(const TableNames& names, std::string_view name) {
  const auto found = std::ranges::find_if(
      names, [&](const MappedNames& field) { return std::ranges::count(field.names, name) > 0; });
  return found == names.end() ? nullptr : &*found;
}

const char* PartName(TypeId type, size_t place) {
  if (type == TypeId::kList) return "element";
  return place == 0 ? "key" : "value";
}

std::string TextOfNames(const TableNames& names) { return TextOfJson(JsonOfNames(names)); }

std::map<FieldId, std::vector<std::string>> ParseNames(std::string_view text) {
  std::map<FieldId, std::vector<std::string>> names;
  ReadNames({{"fields", ParseJson(text)}}, names);
  return names;
}

}  // namespace lochan::formats::iceberg
