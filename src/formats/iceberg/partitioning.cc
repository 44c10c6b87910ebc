#include "formats/iceberg/partitioning.h"

#include <algorithm>

#include "core/error.h"
#include "core/partitioning.h"
#include "core/text.h"
#include "formats/iceberg/types.h"

namespace lochan::formats::iceberg {
namespace {

PartitionKey KeyOfField(const PartitionField& field) {
  std::string text = FoldCase(field.transform);
  std::ranges::replace(text, '[', '(');
  std::ranges::replace(text, ']', ')');
  return ParsePartitionKey(field.source, text);
}

const Column* FindTopColumn(const Columns& columns, FieldId id) {
  const auto found = std::ranges::find(columns, id, &Column::id);
  return found == columns.end() ? nullptr : &*found;
}

// Whether both formats mean the same by it.
bool IsShared(const PartitionKey& key, const Columns& columns) {
  using enum TypeId;
  const Column* column = FindTopColumn(columns, key.field);
  if (column == nullptr || key.transform == Transform::kUnknown) return false;
  const auto is_among = [](TypeId type, std::initializer_list<TypeId> types) {
    return std::ranges::count(types, type) > 0;
  };
  if (key.transform == Transform::kBucket) {
    return is_among(column->type.id, {kInt8, kInt16, kInt32, kInt64, kDate, kTimestamp,
                                      kTimestampTz, kVarchar, kBlob});
  }
  const TypeId served = ServedType(column->type).value_or(Type{kVariant}).id;
  if (is_among(served, {kTimestamp, kTimestampTz})) return true;
  if (served == kDate) return key.transform != Transform::kHour;
  return key.transform == Transform::kIdentity &&
         is_among(served, {kBoolean, kInt32, kInt64, kDecimal, kVarchar});
}

Transform NextDatePart(Transform part) {
  return static_cast<Transform>(static_cast<int>(part) + 1);
}

bool HasKey(const std::vector<PartitionKey>& keys, const PartitionKey& wanted) {
  return std::ranges::any_of(keys, [&](const PartitionKey& key) {
    return key.field == wanted.field && key.transform == wanted.transform &&
           key.buckets == wanted.buckets;
  });
}

// Clients refuse a name that another column has.
std::string FreeName(const Table& table, const PartitionSpec& spec, const PartitionKey& key) {
  std::string name = FindField(table.columns, key.field)->name;
  if (key.transform == Transform::kIdentity) return name;
  name += std::format("_{}", ToString(key.transform));
  while (std::ranges::count(table.columns, name, &Column::name) > 0 ||
         std::ranges::count(spec.fields, name, &PartitionField::name) > 0)
    name += '_';
  return name;
}

Int128 FloorDivide(Int128 number, int64_t unit) {
  return (number / unit) - (number % unit < 0 ? 1 : 0);
}

std::optional<Int128> UnitsSince1970(Transform part, Int128 nanos) {
  constexpr int64_t kNanosPerHour = 3'600'000'000'000;
  const auto year = DatePartRange(Transform::kYear, nanos, nanos);
  const auto month = DatePartRange(Transform::kMonth, nanos, nanos);
  if (!year || !month) return std::nullopt;
  if (part == Transform::kYear) return year->min - 1970;
  if (part == Transform::kMonth) return ((year->min - 1970) * 12) + month->min - 1;
  return FloorDivide(nanos, part == Transform::kDay ? 24 * kNanosPerHour : kNanosPerHour);
}

// For identity and buckets, where the bounds do not settle it.
std::optional<std::string> RecordedValue(const PartitionField& field, Type type, const Table& table,
                                         const DataFile& file) {
  const PartitionKey wanted = KeyOfField(field);
  if (!table.partitioning || file.partition_id != table.partitioning->id ||
      IsDatePart(wanted.transform))
    return std::nullopt;
  // A key that was retyped equals none.
  const size_t place =
      std::ranges::find(table.partitioning->keys, wanted) - table.partitioning->keys.begin();
  if (place >= std::min(file.partition_values.size(), table.partitioning->keys.size()))
    return std::nullopt;
  if (wanted.transform == Transform::kBucket) type = {TypeId::kInt32};
  const auto& text = file.partition_values[place];
  const auto value = text ? ParseScalar(type, *text) : std::nullopt;
  return value ? BytesOfScalar(type, *value) : std::nullopt;
}

}  // namespace

PartitionSpec SpecOf(const Table& table) {
  PartitionSpec spec;
  if (!table.partitioning) return spec;
  const std::vector<PartitionKey>& keys = table.partitioning->keys;
  for (PartitionKey key : keys) {
    if (key.transform > Transform::kYear && key.transform <= Transform::kHour) continue;
    while (IsDatePart(key.transform) && key.transform != Transform::kHour) {
      const PartitionKey finer{key.field, NextDatePart(key.transform)};
      if (!HasKey(keys, finer) || !IsShared(finer, table.columns)) break;
      key = finer;
    }
    if (!IsShared(key, table.columns)) continue;
    spec.fields.push_back(
        {key.field, kFirstPartitionFieldId + std::ssize(spec.fields), FreeName(table, spec, key),
         key.transform == Transform::kBucket ? std::format("bucket[{}]", key.buckets)
                                             : std::string(ToString(key.transform))});
    spec.id = table.partitioning->id.IsProvisional() ? 1 : table.partitioning->id.value;
  }
  return spec;
}

bool IsWholeSpec(const PartitionSpec& spec, const Table& table) {
  return !table.partitioning ||
         KeysOf(spec, table.columns).size() == table.partitioning->keys.size();
}

std::vector<PartitionKey> KeysOf(const PartitionSpec& spec, const Columns& columns) {
  std::vector<PartitionKey> keys;
  const auto add = [&](const PartitionKey& key) {
    if (!HasKey(keys, key)) keys.push_back(key);
  };
  for (const PartitionField& field : spec.fields) {
    if (field.transform == "void") continue;
    const PartitionKey key = KeyOfField(field);
    if (!IsShared(key, columns)) {
      const Column* column = FindField(columns, key.field);
      throw Error(ErrorKind::kUnsupported,
                  "The lake has no partitioning that equals {} of \"{}\". Use identity, year, "
                  "month, day, hour or bucket, on a top-level integer, date, timestamp or string",
                  Excerpt(field.transform, 40), column != nullptr ? column->name : field.name);
    }
    for (Transform part = Transform::kYear; IsDatePart(key.transform) && part < key.transform;
         part = NextDatePart(part))
      add({key.field, part});
    add(key);
  }
  return keys;
}

Type ResultType(const PartitionField& field, const Columns& columns) {
  const Transform transform = KeyOfField(field).transform;
  if (transform != Transform::kIdentity)
    return {transform == Transform::kDay ? TypeId::kDate : TypeId::kInt32};
  const Column* column = FindField(columns, field.source);
  Check(column != nullptr);
  return column->type;
}

std::optional<std::string> PartitionValueOf(const PartitionField& field, Type type,
                                            const Scalar& value) {
  constexpr Type kInt{TypeId::kInt32};
  const PartitionKey key = KeyOfField(field);
  auto bytes = BytesOfScalar(type, value);
  if (key.transform == Transform::kIdentity || !bytes) return bytes;
  const auto* number = std::get_if<Int128>(&value);
  if (key.transform == Transform::kBucket) {
    return BytesOfScalar(
        kInt, Int128{number == nullptr ? BucketOf(*bytes, key.buckets)
                                       : BucketOf(static_cast<int64_t>(*number / ScalarUnit(type)),
                                                  key.buckets)});
  }
  const auto units = number != nullptr ? UnitsSince1970(key.transform, *number) : std::nullopt;
  return units ? BytesOfScalar(kInt, *units) : std::nullopt;
}

std::optional<PartitionTuple> TupleOf(const PartitionSpec& spec, const Table& table,
                                      const DataFile& file, const StatsByField& stats) {
  PartitionTuple tuple;
  for (const PartitionField& field : spec.fields) {
    const auto known = stats.find(field.source);
    if (known == stats.end()) return std::nullopt;
    auto& value = tuple.emplace_back(field.id, std::nullopt).second;
    const Type type = ServedType(FindField(table.columns, field.source)->type).value_or(Type());
    const ValueRange range = RangeOf(type, known->second);
    if (!range.may_be_ordinary) continue;
    if (range.may_be_null) return std::nullopt;
    if (range.min && range.max &&
        (range.min == range.max || IsDatePart(KeyOfField(field).transform)))
      value = PartitionValueOf(field, type, *range.min);
    if (!value || !range.max || value != PartitionValueOf(field, type, *range.max))
      value = RecordedValue(field, type, table, file);
    if (!value) return std::nullopt;
  }
  return tuple;
}

}  // namespace lochan::formats::iceberg
