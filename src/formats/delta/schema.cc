#include "formats/delta/schema.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "core/documentation.h"
#include "core/error.h"
#include "core/text.h"
#include "core/widening.h"

namespace lochan::formats::delta {
namespace {

using Json = nlohmann::json;
using NamedType = std::pair<std::string_view, TypeId>;

// A void column has only NULLs, and DuckDB would take those for integers too.
constexpr auto kNamedTypes = std::to_array<NamedType>({
    {"boolean", TypeId::kBoolean},
    {"byte", TypeId::kInt8},
    {"short", TypeId::kInt16},
    {"integer", TypeId::kInt32},
    {"long", TypeId::kInt64},
    {"float", TypeId::kFloat32},
    {"double", TypeId::kFloat64},
    {"string", TypeId::kVarchar},
    {"binary", TypeId::kBlob},
    {"date", TypeId::kDate},
    {"timestamp", TypeId::kTimestampTz},
    {"timestamp_ntz", TypeId::kTimestamp},
    {"variant", TypeId::kVariant},
    {"void", TypeId::kInt32},
});

std::optional<Type> FindLeafType(std::string name) {
  const auto* found = std::ranges::find(kNamedTypes, name, &NamedType::first);
  if (found != kNamedTypes.end()) return Type{found->second};
  if (name == "decimal") return Type{TypeId::kDecimal, 10, 0};
  std::erase(name, ' ');
  constexpr std::string_view kStart = "decimal(";
  if (!name.starts_with(kStart) || !name.ends_with(')')) return std::nullopt;
  const auto numbers = SplitOutsideQuotes(
      std::string_view(name).substr(kStart.size(), name.size() - kStart.size() - 1), ',');
  if (numbers.size() != 2) return std::nullopt;
  const int64_t precision = ParseInteger(numbers[0]).value_or(0);
  const int64_t scale = ParseInteger(numbers[1]).value_or(-1);
  if (precision < 1 || precision > 38 || scale < 0 || scale > precision) return std::nullopt;
  return Type{TypeId::kDecimal, static_cast<uint8_t>(precision), static_cast<uint8_t>(scale)};
}

class SchemaReader {
 public:
  SchemaReader(std::string mode, const std::string& location)
      : mode_(std::move(mode)), location_(location) {}

  OutsideSchema Read(const Metadata& metadata) && {
    if (mode_ != "none" && mode_ != "name" && mode_ != "id")
      Refuse(std::format("the column mapping mode {}", Quote(mode_)));
    try {
      schema_.columns = ReadFields(Json::parse(metadata.schema), 0);
    } catch (const Json::exception& error) {
      FailAsBroken(Excerpt(error.what(), 200));
    }
    for (const std::string& name : metadata.partition_columns) {
      const auto found = std::ranges::find(schema_.columns, FoldCase(name),
                                           [](const Column& own) { return FoldCase(own.name); });
      if (found == schema_.columns.end() || found->type.IsNested() ||
          std::ranges::count(schema_.partition_columns, found->id) > 0)
        FailAsBroken(std::format("it cannot be partitioned by {}", Quote(name)));
      schema_.partition_columns.push_back(found->id);
    }
    return std::move(schema_);
  }

 private:
  [[noreturn]] void Refuse(std::string_view what) const {
    throw Error(ErrorKind::kUnsupported, "The Delta table \"{}\" has {}, which Lochan cannot read",
                location_, what);
  }

  [[noreturn]] void FailAsBroken(std::string_view why) const {
    throw Error(ErrorKind::kCorrupt, "The schema of the Delta table \"{}\" is broken: {}",
                location_, why);
  }

  Columns ReadFields(const Json& type, int depth) {
    Columns fields;
    std::set<std::string> names;
    std::set<std::string> stored_names;
    for (const Json& field : type.at("fields").get_ref<const Json::array_t&>()) {
      const Json none = Json::object();
      const Json& said = field.contains("metadata") ? field["metadata"] : none;
      Column& column = fields.emplace_back(ReadField(field.at("name"), field.at("type"), depth));
      StoredAs& stored = schema_.stored_as[column.id];
      if (mode_ != "none") stored.name = said.at("delta.columnMapping.physicalName");
      if (mode_ == "id") stored.id = said.at("delta.columnMapping.id").get<int64_t>();
      if (column.name.empty() || !names.insert(FoldCase(column.name)).second ||
          !stored_names.insert(FoldCase(stored.name)).second)
        FailAsBroken(std::format("the name {} is empty or there twice", Quote(column.name)));
      if (said.contains("comment") && said["comment"].is_string())
        column.tags[kCommentTag] = said["comment"];
      if (!said.contains("delta.typeChanges")) continue;
      for (const Json& change : said["delta.typeChanges"])
        CheckChange(column.name, change.at("fromType"), change.at("toType"));
    }
    if (fields.empty()) Refuse("a struct or a schema without fields");
    return fields;
  }

  void CheckChange(const std::string& column, const std::string& from, const std::string& to) {
    const auto [before, after] = std::pair(FindLeafType(from), FindLeafType(to));
    if (before && after &&
        (from == "void" || (from == "date" && to == "timestamp_ntz") ||
         (CanWiden(*before, *after) && from != "timestamp_ntz")))
      return;
    Refuse(std::format("a change of column {} from {} to {}", Quote(column), from, to));
  }

  Column ReadField(const std::string& name, const Json& type, int depth) {
    constexpr int kDeepest = 100;
    if (depth > kDeepest) Refuse(std::format("types that nest over {} deep", kDeepest));
    Column column{.id = last_id_ = last_id_.Next(), .name = name};
    schema_.stored_as[column.id] = {name};
    const std::string kind = type.is_object() ? type.at("type") : type;
    const auto add = [&](const char* part, const char* key) {
      column.children.push_back(ReadField(part, type.at(key), depth + 1));
    };
    if (kind == "struct") {
      column.type = {TypeId::kStruct};
      column.children = ReadFields(type, depth + 1);
    } else if (kind == "array") {
      column.type = {TypeId::kList};
      add("element", "elementType");
    } else if (kind == "map") {
      column.type = {TypeId::kMap};
      add("key", "keyType");
      add("value", "valueType");
    } else if (const auto leaf = FindLeafType(kind)) {
      column.type = *leaf;
    } else {
      Refuse(std::format("a column {} of type {}", Quote(name), Excerpt(kind, 100)));
    }
    return column;
  }

  std::string mode_;
  const std::string& location_;
  OutsideSchema schema_;
  FieldId last_id_;
};

Type DeltaTypeOf(const Column& field) {
  using enum TypeId;
  static const std::map<TypeId, Type> kHolders = {
      {kUint8, {kInt16}},          {kUint16, {kInt32}},          {kUint32, {kInt64}},
      {kUint64, {kDecimal, 20}},   {kInt128, {kDecimal, 38}},    {kUint128, {kDecimal, 38}},
      {kTimestampS, {kTimestamp}}, {kTimestampMs, {kTimestamp}}, {kJson, {kVarchar}},
      {kUuid, {kVarchar}}};
  const TypeId id = field.type.id;
  if (const auto found = kHolders.find(id); found != kHolders.end()) return found->second;
  if (id == kDecimal || field.type.IsNested() ||
      (id != kVariant && std::ranges::count(kNamedTypes, id, &NamedType::second) > 0))
    return field.type;
  throw Error(
      ErrorKind::kUnsupported,
      "Column \"{}\" is of type {}, which Lochan cannot write as Delta. Export a table that "
      "has it cast to another",
      field.name, ToString(field.type));
}

Json FieldsToJson(const Columns& fields);

Json TypeToJson(const Column& column) {
  const Columns& parts = column.children;
  switch (column.type.id) {
    case TypeId::kStruct:
      return FieldsToJson(parts);
    case TypeId::kList:
      return {{"type", "array"}, {"elementType", TypeToJson(parts.at(0))}, {"containsNull", true}};
    case TypeId::kMap:
      return {{"type", "map"},
              {"keyType", TypeToJson(parts.at(0))},
              {"valueType", TypeToJson(parts.at(1))},
              {"valueContainsNull", true}};
    case TypeId::kDecimal:
      return std::format("decimal({},{})", column.type.precision, column.type.scale);
    default:
      return std::ranges::find(kNamedTypes, column.type.id, &NamedType::second)->first;
  }
}

// All may be NULL, since that is what the files say of them.
Json FieldsToJson(const Columns& fields) {
  Json all = Json::array();
  for (const Column& field : fields) {
    Json said = Json::object();
    if (const auto text = DocumentationOf(field.tags).description) said["comment"] = *text;
    all.push_back({{"name", field.name},
                   {"type", TypeToJson(field)},
                   {"nullable", true},
                   {"metadata", said}});
  }
  return {{"type", "struct"}, {"fields", all}};
}

}  // namespace

OutsideSchema ReadSchema(const Metadata& metadata, const Protocol& protocol,
                         const std::string& location) {
  const std::string mode = FoldCase(metadata.Setting("delta.columnMapping.mode"));
  const bool may_map = protocol.reader_version == 2 ||
                       std::ranges::count(protocol.reader_features, "columnMapping") > 0;
  return SchemaReader(may_map && !mode.empty() ? mode : "none", location).Read(metadata);
}

Columns InDeltaTypes(Columns columns) {
  for (Column& column : columns) {
    column.type = DeltaTypeOf(column);
    column.children = InDeltaTypes(std::move(column.children));
  }
  return columns;
}

std::string SchemaToJson(const Columns& columns) {
  return FieldsToJson(columns).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace lochan::formats::delta
