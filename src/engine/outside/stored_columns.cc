#include "engine/outside/stored_columns.h"

#include "engine/errors.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

// DuckDB has the types in one tree, and the field ids in another of the same shape.
struct StoredNode {
  const ParquetColumnSchema& schema;
  const MultiFileColumnDefinition& definition;

  StoredNode Part(size_t place) const {
    return {schema.children.at(place), definition.children.at(place)};
  }
};

// Whether a cast gives the values that the writer meant, or else fails.
bool LeadsTo(const LogicalType& stored, const Column& column) {
  const LogicalType type = ToLogicalType(column);
  if (stored == LogicalType::SQLNULL) return !column.type.IsNested();
  if (column.type.IsNested() || column.type.id == TypeId::kVariant) return stored.id() == type.id();
  using enum LogicalTypeId;
  // INT96 and the older annotations do not say whether a time is in UTC.
  if (type.id() == TIMESTAMP || type.id() == TIMESTAMP_TZ) {
    return stored.id() == TIMESTAMP || stored.id() == TIMESTAMP_TZ || stored.id() == TIMESTAMP_NS ||
           (stored.id() == DATE && type.id() == TIMESTAMP);
  }
  // Some writers leave the annotation out.
  if (stored.id() == BLOB && type.id() == UUID) return true;
  if (stored.id() == type.id() && type.id() != DECIMAL) return true;
  if (stored.IsIntegral() && type.IsIntegral()) return true;
  return !stored.IsNested() && HoldsExactly(column.type, stored);
}

class StoredColumnMatcher {
 public:
  StoredColumnMatcher(const formats::OutsideSchema& schema, const ParquetReader& reader)
      : schema_(schema), reader_(reader) {}

  ColumnMatch Run() && {
    const bool goes_by_id = schema_.stored_as.at(schema_.columns.at(0).id).id.has_value();
    lacks_ids_ = std::ranges::all_of(reader_.columns, &Value::IsNull,
                                     &MultiFileColumnDefinition::identifier);
    const auto has_names = [](const auto& field) { return !field.second.names_without_id.empty(); };
    if (goes_by_id && lacks_ids_ && std::ranges::none_of(schema_.stored_as, has_names)) {
      Fail(ErrorKind::kCorrupt, "\"{}\" has no field ids, and its table finds columns by those",
           reader_.GetFileName());
    }
    match_.mapping = MatchFields(schema_.columns, reader_.root_schema->children, reader_.columns);
    return std::move(match_);
  }

 private:
  NameMapping MatchFields(const Columns& fields, const vector<ParquetColumnSchema>& schemas,
                          const vector<MultiFileColumnDefinition>& definitions) {
    NameMapping mapping;
    for (const Column& field : fields) {
      if (std::ranges::count(schema_.partition_columns, field.id) > 0) continue;
      const formats::StoredAs& wanted = schema_.stored_as.at(field.id);
      const auto found = std::ranges::find_if(definitions, [&](const auto& stored) {
        if (!wanted.id) return StringUtil::CIEquals(stored.name, wanted.name);
        if (lacks_ids_) return std::ranges::count(wanted.names_without_id, stored.name) > 0;
        return !stored.identifier.IsNull() &&
               stored.identifier.template GetValue<int64_t>() == wanted.id;
      });
      if (found != definitions.end() && found->type != LogicalType::SQLNULL)
        mapping.push_back(Match(field, {schemas.at(found - definitions.begin()), *found}));
    }
    return mapping;
  }

  MappedField Match(const Column& field, const StoredNode& stored) {
    if (!LeadsTo(stored.schema.type, field)) {
      Fail(ErrorKind::kUnsupported, "\"{}\" holds \"{}\" as {}, which Lochan cannot read as {}",
           reader_.GetFileName(), field.name, stored.schema.type.ToString(),
           ToLogicalType(field).ToString());
    }
    MappedField mapped{stored.definition.name, field.id};
    if (field.type.id == TypeId::kStruct) {
      mapped.children =
          MatchFields(field.children, stored.schema.children, stored.definition.children);
    } else if (field.type.IsNested()) {
      const StoredNode parts = field.type.id == TypeId::kMap ? stored.Part(0) : stored;
      for (size_t place = 0; const Column& part : field.children)
        mapped.children.push_back(Match(part, parts.Part(place++)));
    } else {
      match_.stored_leaves[field.id] = &stored.schema;
    }
    return mapped;
  }

  const formats::OutsideSchema& schema_;
  const ParquetReader& reader_;
  bool lacks_ids_ = false;
  ColumnMatch match_;
};

}  // namespace

ColumnMatch MatchStoredColumns(const formats::OutsideSchema& schema, const ParquetReader& reader) {
  return StoredColumnMatcher(schema, reader).Run();
}

}  // namespace lochan::engine
