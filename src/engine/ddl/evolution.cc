#include "engine/ddl/evolution.h"

#include "core/text.h"
#include "core/widening.h"
#include "engine/ddl/defaults.h"
#include "engine/errors.h"
#include "engine/scan/conform.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

void EvolveFields(Column& column, const LogicalType& type, FieldId& next) {
  Columns fields;
  for (const auto& [name, field_type] : StructType::GetChildTypes(type)) {
    if (const Column* old = FindByPath(column.children, {&name, 1})) {
      fields.push_back(*old);
      fields.back().name = name;
      EvolveColumn(fields.back(), field_type, next);
    } else {
      fields.push_back(MakeColumn(name, field_type, next));
    }
  }
  column.children = std::move(fields);
}

}  // namespace

Column* FindByPath(Columns& columns, FieldPath path) {
  const auto found = std::ranges::find_if(
      columns, [&](const Column& column) { return StringUtil::CIEquals(column.name, path[0]); });
  if (found == columns.end()) return nullptr;
  return path.size() == 1 ? &*found : FindByPath(found->children, path.subspan(1));
}

Column& RequireByPath(Columns& columns, FieldPath path) {
  Column* column = FindByPath(columns, path);
  if (column == nullptr)
    throw CatalogException("Cannot alter the table: column %s does not exist", Join(path, "."));
  return *column;
}

Columns& FieldsAt(Columns& columns, FieldPath path) {
  if (path.empty()) return columns;
  Column& parent = RequireByPath(columns, path);
  if (parent.type.id != TypeId::kStruct) {
    throw CatalogException(
        "Column %s is not a struct. Fields can only be added to structs, or renamed or dropped in "
        "them",
        Join(path, "."));
  }
  return parent.children;
}

void EvolveColumn(Column& column, const LogicalType& type, FieldId& next) {
  const Type wanted = TypeOf(column.name, type);
  if (!CanWiden(column.type, wanted)) {
    throw CatalogException(
        "Cannot change type of column %s from %s to %s: only widening that keeps every value is "
        "allowed",
        column.name, ToLogicalType(column).ToString(), type.ToString());
  }
  if (wanted.id == TypeId::kStruct) return EvolveFields(column, type, next);
  if (wanted.id == TypeId::kList)
    return EvolveColumn(column.children[0], ListType::GetChildType(type), next);
  if (wanted.id == TypeId::kMap) {
    EvolveColumn(column.children[0], MapType::KeyType(type), next);
    return EvolveColumn(column.children[1], MapType::ValueType(type), next);
  }
  if (column.type == wanted) return;
  // The same text may be another value in the new type, as 0.1 is in a DOUBLE.
  column.initial_default = InitialDefaultText(InitialDefault(column).DefaultCastAs(type));
  column.type = wanted;
}

}  // namespace lochan::engine
