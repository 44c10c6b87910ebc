#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lochan {

enum class TypeId : uint8_t {
  kBoolean,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kInt128,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kUint128,
  kFloat32,
  kFloat64,
  kDecimal,
  kTime,
  kTimeNs,
  kTimeTz,
  kDate,
  kTimestamp,
  kTimestampTz,
  kTimestampS,
  kTimestampMs,
  kTimestampNs,
  kInterval,
  kVarchar,
  kBlob,
  kJson,
  kUuid,
  kList,
  kStruct,
  kMap,
  kVariant,
  kGeometry,
};

// The type of one column. The parts of a nested type are columns of their own.
struct Type {
  TypeId id = TypeId::kBoolean;
  uint8_t precision = 0;  // Of a decimal.
  uint8_t scale = 0;

  bool IsNested() const {
    return id == TypeId::kList || id == TypeId::kStruct || id == TypeId::kMap;
  }
  bool IsFloat() const { return id == TypeId::kFloat32 || id == TypeId::kFloat64; }
  bool operator==(const Type&) const = default;
};

// To and from `ducklake_column.column_type`. An unknown name is kUnsupported.
Type ParseType(std::string_view text);
std::string ToString(Type type);

}  // namespace lochan
