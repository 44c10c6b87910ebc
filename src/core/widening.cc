#include "core/widening.h"

#include <algorithm>
#include <array>

namespace lochan {
namespace {

struct IntegerShape {
  TypeId id;
  bool is_signed;
  int bits;    // Without the sign.
  int digits;  // Of its longest value.
};

constexpr auto kIntegerShapes = std::to_array<IntegerShape>({
    {TypeId::kInt8, true, 7, 3},
    {TypeId::kInt16, true, 15, 5},
    {TypeId::kInt32, true, 31, 10},
    {TypeId::kInt64, true, 63, 19},
    {TypeId::kInt128, true, 127, 39},
    {TypeId::kUint8, false, 8, 3},
    {TypeId::kUint16, false, 16, 5},
    {TypeId::kUint32, false, 32, 10},
    {TypeId::kUint64, false, 64, 20},
    {TypeId::kUint128, false, 128, 39},
});

const IntegerShape* ShapeOf(Type type) {
  const auto* found = std::ranges::find(kIntegerShapes, type.id, &IntegerShape::id);
  return found == kIntegerShapes.end() ? nullptr : found;
}

bool CanWidenInteger(const IntegerShape& from, Type to) {
  if (const IntegerShape* wider = ShapeOf(to))
    return wider->bits >= from.bits && (wider->is_signed || !from.is_signed);
  if (to.id == TypeId::kDecimal) return to.precision - to.scale >= from.digits;
  return (to.id == TypeId::kFloat32 && from.bits <= 24) ||
         (to.id == TypeId::kFloat64 && from.bits <= 53);
}

}  // namespace

bool CanWiden(Type from, Type to) {
  using enum TypeId;
  if (from == to) return true;
  if (const IntegerShape* integer = ShapeOf(from)) return CanWidenInteger(*integer, to);
  switch (from.id) {
    case kFloat32:
      return to.id == kFloat64;
    case kDecimal:
      return to.id == kDecimal && to.scale >= from.scale &&
             to.precision - to.scale >= from.precision - from.scale;
    case kTimestampS:
      return to.id == kTimestampMs || to.id == kTimestamp;
    case kTimestampMs:
      return to.id == kTimestamp;
    case kTimestamp:
      return to.id == kTimestampTz;
    default:
      return false;
  }
}

std::vector<FieldId> FieldsWithOutgrownBounds(const Columns& before, const Columns& after) {
  std::vector<FieldId> fields;
  ForEachField(after, [&](const Column& field, const Column*) {
    const Column* old = field.type.id == TypeId::kFloat64 ? FindField(before, field.id) : nullptr;
    if (old != nullptr && old->type.id == TypeId::kFloat32) fields.push_back(field.id);
  });
  return fields;
}

}  // namespace lochan
