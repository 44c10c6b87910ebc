#include "catalog/read/mappings.h"

#include "catalog/row_reader.h"

namespace lochan {
namespace {

// The fields of one mapping with their own numbers, by that of their parent.
using MappedChildren =
    std::map<std::optional<int64_t>, std::vector<std::pair<int64_t, MappedField>>>;

// It takes what it uses out of `children`, so that damaged rows cannot send it round in circles.
NameMapping AssembleMapping(MappedChildren& children, std::optional<int64_t> parent) {
  NameMapping fields;
  auto own = children.extract(parent);
  if (!own) return fields;
  for (auto& [number, field] : own.mapped()) {
    field.children = AssembleMapping(children, number);
    fields.push_back(std::move(field));
  }
  return fields;
}

}  // namespace

Statement SelectMappings(ObjectId table) {
  return {
      "SELECT m.mapping_id, n.column_id, n.parent_column, n.source_name, n.target_field_id, "
      "n.is_partition FROM @ducklake_column_mapping m LEFT JOIN @ducklake_name_mapping n ON "
      "n.mapping_id = m.mapping_id WHERE m.table_id = ? AND m.type = 'map_by_name' ORDER BY 1, 2",
      {table}};
}

NameMappings ReadMappings(const Rows& rows) {
  std::map<int64_t, MappedChildren> parts;
  for (const Cells& cells : rows) {
    RowReader row(cells, "ducklake_name_mapping");
    MappedChildren& children = parts[row.Integer()];
    const auto number = row.MaybeInteger();
    if (!number) continue;  // The file has none of the table's columns.
    auto& siblings = children[row.MaybeInteger()];
    siblings.emplace_back(
        *number, MappedField{row.Text(), row.Get<FieldId>(), row.MaybeBool().value_or(false), {}});
  }
  NameMappings mappings;
  for (auto& [id, children] : parts)
    mappings[id] = std::make_shared<const NameMapping>(AssembleMapping(children, std::nullopt));
  return mappings;
}

}  // namespace lochan
