#include "engine/scan/field_ids.h"

#include "engine/errors.h"
#include "engine/files/hive_path.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

using FileColumns = vector<MultiFileColumnDefinition>;

Value IdentifierOf(FieldId id) { return Value::INTEGER(static_cast<int32_t>(id.value)); }

FileColumns& PartsOf(MultiFileColumnDefinition& column) {
  // Parquet has a level between a map and its key and value.
  return column.type.id() == LogicalTypeId::MAP ? column.children.at(0).children : column.children;
}

// Writers differ in what they call the parts of lists and maps, so those go by their places.
void ApplyMapping(const NameMapping& mapping, bool by_name, FileColumns& columns) {
  for (size_t i = 0; i < columns.size(); ++i) {
    MultiFileColumnDefinition& column = columns[i];
    const auto found =
        by_name
            ? std::ranges::find_if(mapping,
                                   [&](const MappedField& field) {
                                     return !field.is_partition &&
                                            StringUtil::CIEquals(field.source_name, column.name);
                                   })
            : mapping.begin() + static_cast<int64_t>(std::min(i, mapping.size()));
    column.identifier = found == mapping.end() ? Value() : IdentifierOf(found->target);
    if (found != mapping.end())
      ApplyMapping(found->children, column.type.id() == LogicalTypeId::STRUCT, PartsOf(column));
  }
}

// As CREATE TABLE numbers them. False if one of `present` has the name of one and the id of
// another.
bool NumberInOrder(const Columns& present, FileColumns& columns, FieldId& next) {
  for (MultiFileColumnDefinition& column : columns) {
    const FieldId id = std::exchange(next, next.Next());
    column.identifier = IdentifierOf(id);
    const Columns none;
    const Columns* within = &none;
    for (const Column& own : present) {
      if (own.id == id) within = &own.children;
      if (own.id != id && StringUtil::CIEquals(own.name, column.name)) return false;
    }
    const bool has_parts = column.type.IsNested() && column.type.id() != LogicalTypeId::VARIANT;
    if (has_parts && !NumberInOrder(*within, PartsOf(column), next)) return false;
  }
  return true;
}

}  // namespace

void ProvideFieldIds(const Table& table, const DataFile& file, ParquetReader& reader) {
  if (file.mapping) return ApplyMapping(*file.mapping, /*by_name=*/true, reader.columns);
  if (file.mapping_id) {
    Fail(ErrorKind::kCorrupt,
         "\"{}\" needs mapping {}, and the catalog has no name mapping with that id. Restore the "
         "catalog from a backup",
         reader.GetFileName(), *file.mapping_id);
  }
  if (!std::ranges::all_of(reader.columns, &Value::IsNull, &MultiFileColumnDefinition::identifier))
    return;
  FieldId next{1};
  if (NumberInOrder(table.columns, reader.columns, next)) return;
  Fail(ErrorKind::kUnsupported,
       "\"{}\" has neither field ids nor a name mapping, and its columns are not in the table's "
       "order. Add it to a new table with ducklake_add_data_files",
       reader.GetFileName());
}

std::optional<Value> ValueFromPath(const DataFile& file, const std::string& path,
                                   const Column& column) {
  if (!file.mapping) return std::nullopt;
  const auto field = std::ranges::find(*file.mapping, column.id, &MappedField::target);
  if (field == file.mapping->end() || !field->is_partition) return std::nullopt;
  if (const auto folder = FindHiveFolder(path, field->source_name))
    return HiveValue(path, *folder, ToLogicalType(column));
  Fail(ErrorKind::kCorrupt,
       "Column \"{}\" comes from a folder {}=… of the path, and \"{}\" has none. Restore the "
       "catalog from a backup",
       column.name, field->source_name, path);
}

}  // namespace lochan::engine
