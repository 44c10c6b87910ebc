#include <set>

#include "core/error.h"
#include "core/text.h"
#include "formats/iceberg/metadata_json.h"
#include "formats/iceberg/types.h"

namespace lochan::formats::iceberg {
namespace {

class SchemaReader {
 public:
  Columns ReadFields(const Json& type) {
    Columns fields;
    std::set<std::string> names;
    for (const Json& field : ListAt(type, "fields")) {
      const std::string& name = TextAt(field, "name");
      if (name.empty() || name.find('\0') != std::string::npos)
        throw Error(ErrorKind::kInvalid, "a column's name is empty or has a NUL");
      if (!names.insert(FoldCase(name)).second) {
        throw Error(ErrorKind::kUnsupported,
                    "two columns are called \"{}\", and DuckDB's names ignore case", name);
      }
      if (FindKey(field, "initial-default") != nullptr) {
        throw Error(ErrorKind::kUnsupported,
                    "column \"{}\" has a default, which takes Iceberg's format v3", name);
      }
      Column& column = fields.emplace_back(
          Read(name, IntegerAt(field, "id"), RequireKey(field, "type"), FlagAt(field, "required")));
      if (auto doc = MaybeTextAt(field, "doc")) column.tags[kCommentTag] = *std::move(doc);
    }
    if (fields.empty()) throw Error(ErrorKind::kUnsupported, "a table or a struct has no fields");
    return fields;
  }

 private:
  Column Read(const std::string& name, int64_t id, const Json& type, bool is_required) {
    constexpr int64_t kFirstReservedId = 2147483447;
    if (id < 0 || id >= kFirstReservedId || !ids_.insert(id).second)
      throw Error(ErrorKind::kInvalid, "the id {} of \"{}\" is reserved or used twice", id, name);
    Column column{{id}, name, {}, !is_required};
    const std::string& kind = type.is_object() ? TextAt(type, "type") : AsText(type, "type");
    const auto add_part = [&](const std::string& part) {
      column.children.push_back(Read(part, IntegerAt(type, (part + "-id").c_str()),
                                     RequireKey(type, part.c_str()),
                                     FlagAt(type, (part + "-required").c_str())));
    };
    if (kind == "struct") {
      column.type.id = TypeId::kStruct;
      column.children = ReadFields(type);
    } else if (kind == "list") {
      column.type.id = TypeId::kList;
      add_part("element");
    } else if (kind == "map") {
      column.type.id = TypeId::kMap;
      add_part("key");
      add_part("value");
    } else if (const auto known = TypeNamed(kind)) {
      column.type = *known;
    } else {
      throw Error(ErrorKind::kUnsupported, "column \"{}\" is of type {}, which format v2 lacks",
                  name, Excerpt(kind, 100));
    }
    return column;
  }

  std::set<int64_t> ids_;
};

Json JsonOfFields(const Columns& fields);

Json JsonOfType(const Column& column) {
  if (!column.type.IsNested()) return NameOfType(column.type);
  if (column.type.id == TypeId::kStruct) return JsonOfFields(column.children);
  const bool is_map = column.type.id == TypeId::kMap;
  Json type = {{"type", is_map ? "map" : "list"}};
  const auto add_part = [&](const std::string& part, const Column& own) {
    type[part + "-id"] = own.id.value;
    type[part] = JsonOfType(own);
    if (part != "key") type[part + "-required"] = !own.nullable;
  };
  if (is_map) add_part("key", column.children.front());
  add_part(is_map ? "value" : "element", column.children.back());
  return type;
}

Json JsonOfFields(const Columns& fields) {
  Json list = Json::array();
  for (const Column& field : fields) {
    list.push_back({{"id", field.id.value},
                    {"name", field.name},
                    {"required", !field.nullable},
                    {"type", JsonOfType(field)}});
    if (const auto doc = field.tags.find(kCommentTag); doc != field.tags.end())
      list.back()["doc"] = doc->second;
  }
  return {{"type", "struct"}, {"fields", std::move(list)}};
}

}  // namespace

TableSchema SchemaOfJson(const Json& json) {
  TableSchema schema{MaybeIntegerAt(json, "schema-id").value_or(0),
                     SchemaReader().ReadFields(json)};
  for (const Json& id : ListAt(json, "identifier-field-ids"))
    schema.identifier_fields.push_back({AsInteger(id, "identifier-field-ids")});
  return schema;
}

Json JsonOfSchema(const TableSchema& schema) {
  Json json = JsonOfFields(schema.columns);
  json["schema-id"] = schema.id;
  for (const FieldId id : schema.identifier_fields)
    json["identifier-field-ids"].push_back(id.value);
  return json;
}

}  // namespace lochan::formats::iceberg
