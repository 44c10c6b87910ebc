#include "engine/iceberg/serve/stored_form.h"

#include "engine/scan/conform.h"
#include "engine/scan/field_ids.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

using StoredFields = std::vector<StoredField>;

StoredFields FieldsOfReader(const ParquetReader& reader) {
  StoredFields fields;
  for (const auto& column : reader.columns) fields.push_back(StoredFieldOf(column));
  return fields;
}

bool HasAnyId(const StoredFields& fields) {
  return std::ranges::any_of(
      fields, [](const StoredField& field) { return field.id || HasAnyId(field.children); });
}

const vector<ParquetColumnSchema>& StoredPartsOf(const ParquetColumnSchema& stored) {
  // Parquet has a level between a map and its key and value.
  return stored.type.id() == LogicalTypeId::MAP ? stored.children.at(0).children : stored.children;
}

void NumberByNames(const formats::iceberg::TableNames& names, LogicalTypeId parent,
                   const vector<ParquetColumnSchema>& stored, StoredFields& fields) {
  for (size_t place = 0; place < fields.size(); ++place) {
    const TypeId kind = parent == LogicalTypeId::LIST ? TypeId::kList : TypeId::kMap;
    const auto* mapped = formats::iceberg::FindByName(
        names, parent == LogicalTypeId::STRUCT ? stored.at(place).name.c_str()
                                               : formats::iceberg::PartName(kind, place));
    if (mapped == nullptr) continue;
    fields[place].id = mapped->id;
    NumberByNames(mapped->fields, fields[place].type.id(), StoredPartsOf(stored.at(place)),
                  fields[place].children);
  }
}

// Even a column that the table lacks must agree, since the table may yet gain its id.
bool HaveSameIds(const StoredFields& left, const StoredFields& right) {
  return std::ranges::equal(left, right, [](const StoredField& a, const StoredField& b) {
    return a.id && a.id == b.id && HaveSameIds(a.children, b.children);
  });
}

bool ReadsAsItLies(const ParquetColumnSchema& stored, const Column& leaf) {
  using enum LogicalTypeId;
  const LogicalTypeId type = stored.type.id();
  // Spark's reader of rows takes no unsigned type.
  const bool is_int = type == TINYINT || type == SMALLINT || type == INTEGER;
  switch (leaf.type.id) {
    case TypeId::kInt32:
      return is_int;
    case TypeId::kInt64:
      return is_int || type == BIGINT;
    case TypeId::kFloat64:
      return type == FLOAT || type == DOUBLE;
    case TypeId::kDecimal:
      return type == DECIMAL && DecimalType::GetScale(stored.type) == leaf.type.scale &&
             DecimalType::GetWidth(stored.type) <= leaf.type.precision;
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      // Readers skip row groups by bounds that they take for microseconds.
      return type == ToLogicalType(leaf).id() &&
             stored.type_info == ParquetExtraTypeInfo::UNIT_MICROS;
    default:
      return type == ToLogicalType(leaf).id();
  }
}

class FormInspector {
 public:
  void Match(const Columns& wanted, const StoredFields& fields,
             const vector<ParquetColumnSchema>& stored, bool is_struct) {
    bool has_any = false;
    for (const Column& column : wanted) {
      const auto found = std::ranges::find(fields, column.id, &StoredField::id);
      if (found == fields.end()) {
        form.fits &= is_struct && !column.initial_default && column.nullable;
        continue;
      }
      has_any = true;
      const ParquetColumnSchema& own = stored.at(found - fields.begin());
      if (!column.type.IsNested()) {
        form.fits &= ReadsAsItLies(own, column);
        form.has_uuids |= column.type.id == TypeId::kUuid;
        form.has_narrow_floats |=
            column.type.id == TypeId::kFloat64 && own.type.id() == LogicalTypeId::FLOAT;
      } else if (own.type.id() == ToLogicalType(column).id()) {
        Match(column.children, found->children, StoredPartsOf(own),
              column.type.id == TypeId::kStruct);
      } else {
        form.fits = false;
      }
    }
    // Readers tell a NULL struct by one of its fields.
    form.fits &= has_any;
  }

  StoredForm form;
};

}  // namespace

StoredForm InspectStoredForm(const Table& table, const Columns& served,
                             const formats::iceberg::TableNames& names, const DataFile& file,
                             ParquetReader& reader) {
  const auto& stored = reader.root_schema->children;
  StoredFields as_theirs = FieldsOfReader(reader);
  if (!HasAnyId(as_theirs)) NumberByNames(names, LogicalTypeId::STRUCT, stored, as_theirs);
  ProvideFieldIds(table, file, reader);
  const StoredFields as_ours = FieldsOfReader(reader);
  FormInspector inspector{{.fits = HaveSameIds(as_theirs, as_ours)}};
  inspector.Match(served, as_ours, stored, /*is_struct=*/true);
  for (const MappedField& field : file.mapping ? *file.mapping : NameMapping()) {
    if (field.is_partition && FindField(served, field.target) != nullptr)
      inspector.form.from_path.push_back(field.target);
  }
  return inspector.form;
}

}  // namespace lochan::engine
