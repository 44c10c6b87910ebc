#include "engine/types/logical_type.h"

#include <algorithm>
#include <array>

#include "engine/errors.h"

namespace lochan::engine {
namespace {

using TypePair = std::pair<TypeId, LogicalTypeId>;

// The types that have no parameters.
constexpr auto kPlainTypes = std::to_array<TypePair>({
    {TypeId::kBoolean, LogicalTypeId::BOOLEAN},
    {TypeId::kInt8, LogicalTypeId::TINYINT},
    {TypeId::kInt16, LogicalTypeId::SMALLINT},
    {TypeId::kInt32, LogicalTypeId::INTEGER},
    {TypeId::kInt64, LogicalTypeId::BIGINT},
    {TypeId::kInt128, LogicalTypeId::HUGEINT},
    {TypeId::kUint8, LogicalTypeId::UTINYINT},
    {TypeId::kUint16, LogicalTypeId::USMALLINT},
    {TypeId::kUint32, LogicalTypeId::UINTEGER},
    {TypeId::kUint64, LogicalTypeId::UBIGINT},
    {TypeId::kUint128, LogicalTypeId::UHUGEINT},
    {TypeId::kFloat32, LogicalTypeId::FLOAT},
    {TypeId::kFloat64, LogicalTypeId::DOUBLE},
    {TypeId::kTime, LogicalTypeId::TIME},
    {TypeId::kTimeNs, LogicalTypeId::TIME_NS},
    {TypeId::kTimeTz, LogicalTypeId::TIME_TZ},
    {TypeId::kDate, LogicalTypeId::DATE},
    {TypeId::kTimestamp, LogicalTypeId::TIMESTAMP},
    {TypeId::kTimestampTz, LogicalTypeId::TIMESTAMP_TZ},
    {TypeId::kTimestampS, LogicalTypeId::TIMESTAMP_SEC},
    {TypeId::kTimestampMs, LogicalTypeId::TIMESTAMP_MS},
    {TypeId::kTimestampNs, LogicalTypeId::TIMESTAMP_NS},
    {TypeId::kInterval, LogicalTypeId::INTERVAL},
    {TypeId::kVarchar, LogicalTypeId::VARCHAR},
    {TypeId::kBlob, LogicalTypeId::BLOB},
    {TypeId::kUuid, LogicalTypeId::UUID},
});

LogicalType LeafType(const Column& column) {
  switch (column.type.id) {
    case TypeId::kDecimal:
      return LogicalType::DECIMAL(column.type.precision, column.type.scale);
    case TypeId::kJson:
      return LogicalType::JSON();
    case TypeId::kVariant:
      return LogicalType::VARIANT();
    case TypeId::kGeometry:
      return LogicalType::GEOMETRY();
    default:
      return std::ranges::find(kPlainTypes, column.type.id, &TypePair::first)->second;
  }
}

}  // namespace

LogicalType WithLeaves(const Column& column,
                       const std::function<LogicalType(const Column&)>& leaf) {
  if (!column.type.IsNested()) return leaf(column);
  child_list_t<LogicalType> parts;
  for (const Column& child : column.children)
    parts.emplace_back(child.name, WithLeaves(child, leaf));
  if (column.type.id == TypeId::kStruct && !parts.empty())
    return LogicalType::STRUCT(std::move(parts));
  if (column.type.id == TypeId::kList && parts.size() == 1)
    return LogicalType::LIST(parts[0].second);
  if (column.type.id == TypeId::kMap && parts.size() == 2)
    return LogicalType::MAP(parts[0].second, parts[1].second);
  Fail(ErrorKind::kCorrupt,
       "The catalog is damaged: the {} column \"{}\" has {} fields. Restore the catalog from a "
       "backup",
       ToString(column.type), column.name, parts.size());
}

LogicalType ToLogicalType(const Column& column) { return WithLeaves(column, LeafType); }

vector<LogicalType> ToLogicalTypes(const Columns& columns) {
  vector<LogicalType> types;
  for (const Column& column : columns) types.push_back(ToLogicalType(column));
  return types;
}

Type TypeOf(const std::string& column, const LogicalType& type) {
  if (type.IsJSONType()) return {TypeId::kJson};
  if (type.id() == LogicalTypeId::VARCHAR && !StringType::GetCollation(type).empty()) {
    Fail(ErrorKind::kUnsupported,
         "Collations are not supported in a lake. Take it off column \"{}\"", column);
  }
  if (!type.HasAlias()) {
    switch (type.id()) {
      case LogicalTypeId::DECIMAL:
        return {TypeId::kDecimal, DecimalType::GetWidth(type), DecimalType::GetScale(type)};
      case LogicalTypeId::LIST:
        return {TypeId::kList};
      case LogicalTypeId::STRUCT:
        if (StructType::IsUnnamed(type)) {
          Fail(ErrorKind::kInvalid,
               "Column \"{}\" is an unnamed struct. Name its fields, as in {{a: 1, b: 2}}", column);
        }
        return {TypeId::kStruct};
      case LogicalTypeId::MAP:
        return {TypeId::kMap};
      case LogicalTypeId::VARIANT:
        return {TypeId::kVariant};
      case LogicalTypeId::GEOMETRY:
        return {TypeId::kGeometry};
      default:
        break;
    }
    const auto* plain = std::ranges::find(kPlainTypes, type.id(), &TypePair::second);
    if (plain != kPlainTypes.end()) return {plain->first};
  }
  Fail(ErrorKind::kUnsupported,
       "Column \"{}\" has the unsupported type {}. Cast it to one that DuckLake has: an array to a "
       "list, an enum to VARCHAR, a union to a struct",
       column, type.ToString());
}

Column MakeColumn(std::string name, const LogicalType& type, FieldId& next) {
  Column column{.id = next, .type = TypeOf(name, type)};
  column.name = std::move(name);
  next = next.Next();
  const auto add = [&](std::string child, const LogicalType& child_type) {
    column.children.push_back(MakeColumn(std::move(child), child_type, next));
  };
  if (column.type.id == TypeId::kList) add("element", ListType::GetChildType(type));
  if (column.type.id == TypeId::kMap) {
    add("key", MapType::KeyType(type));
    add("value", MapType::ValueType(type));
  }
  if (column.type.id == TypeId::kStruct) {
    for (const auto& [field, field_type] : StructType::GetChildTypes(type)) add(field, field_type);
  }
  return column;
}

bool CastExactly(Vector& values, Vector& target, idx_t count) {
  Vector back(values.GetType(), count);
  try {
    VectorOperations::DefaultCast(values, target, count);
    VectorOperations::DefaultCast(target, back, count);
  } catch (const Exception&) {
    return false;
  }
  SelectionVector differing(count);
  return VectorOperations::DistinctFrom(values, back, nullptr, count, &differing, nullptr) == 0;
}

Column RowIdColumn() { return {kRowIdField, "_ducklake_internal_row_id", {TypeId::kInt64}}; }

Column SnapshotIdColumn() {
  return {kSnapshotIdField, "_ducklake_internal_snapshot_id", {TypeId::kInt64}};
}

}  // namespace lochan::engine
