#include "formats/iceberg/types.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/error.h"
#include "core/text.h"

namespace lochan::formats::iceberg {
namespace {

constexpr uint8_t kMostDigits = 38;

constexpr auto kTypeNames = std::to_array<std::pair<TypeId, std::string_view>>({
    {TypeId::kBoolean, "boolean"},
    {TypeId::kInt32, "int"},
    {TypeId::kInt64, "long"},
    {TypeId::kFloat32, "float"},
    {TypeId::kFloat64, "double"},
    {TypeId::kDate, "date"},
    {TypeId::kTime, "time"},
    {TypeId::kTimestamp, "timestamp"},
    {TypeId::kTimestampTz, "timestamptz"},
    {TypeId::kVarchar, "string"},
    {TypeId::kUuid, "uuid"},
    {TypeId::kBlob, "binary"},
});

void Serve(Column& field, const std::string& path, bool is_top) {
  const auto served = ServedType(field.type);
  if (!served) {
    throw Error(ErrorKind::kUnsupported,
                "Column \"{}\" is of type {}, which Iceberg's format v2 lacks. Copy the table with "
                "that column cast, or read it over Flight SQL",
                path, ToString(field.type));
  }
  field.type = *served;
  field.nullable |= !is_top;
  for (Column& part : field.children) Serve(part, path + "." + part.name, false);
}

template <typename Number>
std::optional<Number> NumberIn(std::string_view bytes) {
  Number number{};
  if (bytes.size() != sizeof(number)) return std::nullopt;
  std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

template <typename Number>
std::string BytesOfNumber(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

template <typename Integer>
std::optional<std::string> BytesIfFits(Int128 number) {
  const auto narrow = static_cast<Integer>(number);
  return narrow == number ? std::optional(BytesOfNumber(narrow)) : std::nullopt;
}

std::string ShortestBytesOf(Int128 number) {
  std::string bytes = BytesOfNumber(number);
  std::ranges::reverse(bytes);
  while (bytes.size() > 1 && IntegerOfBytes(std::string_view(bytes).substr(1)) == number)
    bytes.erase(0, 1);
  return bytes;
}

}  // namespace

std::optional<Type> ServedType(Type type) {
  using enum TypeId;
  switch (type.id) {
    case kInt8:
    case kInt16:
    case kUint8:
    case kUint16:
      return Type{kInt32};
    case kUint32:
      return Type{kInt64};
    case kUint64:
      return Type{kDecimal, 20, 0};
    case kInt128:
    case kUint128:
      return Type{kDecimal, kMostDigits, 0};
    case kTimestampS:
    case kTimestampMs:
      return Type{kTimestamp};
    case kJson:
      return Type{kVarchar};
    case kTimeNs:
    case kTimeTz:
    case kTimestampNs:
    case kInterval:
    case kVariant:
    case kGeometry:
      return std::nullopt;
    default:
      return type;
  }
}

Columns InServedTypes(const Columns& columns) {
  Columns served = columns;
  for (Column& column : served) Serve(column, column.name, true);
  return served;
}

bool IsPromotion(Type from, Type to) {
  using enum TypeId;
  if (from.id == kDecimal && to.id == kDecimal)
    return from.scale == to.scale && from.precision <= to.precision;
  return from == to || (from.id == kInt32 && to.id == kInt64) ||
         (from.id == kFloat32 && to.id == kFloat64);
}

std::string NameOfType(Type type) {
  if (type.id == TypeId::kDecimal)
    return std::format("decimal({}, {})", type.precision, type.scale);
  const auto* found =
      std::ranges::find(kTypeNames, type.id, &decltype(kTypeNames)::value_type::first);
  Check(found != kTypeNames.end());
  return std::string(found->second);
}

std::optional<Type> TypeNamed(std::string_view name) {
  constexpr std::string_view kDecimalStart = "decimal(";
  std::string text = FoldCase(name);
  std::erase(text, ' ');
  for (const auto& [id, own] : kTypeNames) {
    if (text == own) return Type{id};
  }
  if (text.starts_with("fixed[")) return Type{TypeId::kBlob};
  if (!text.starts_with(kDecimalStart) || !text.ends_with(')')) return std::nullopt;
  text = text.substr(kDecimalStart.size(), text.size() - kDecimalStart.size() - 1);
  const auto numbers = SplitOutsideQuotes(text, ',');
  if (numbers.size() != 2) return std::nullopt;
  const int64_t precision = ParseInteger(numbers[0]).value_or(0);
  const int64_t scale = ParseInteger(numbers[1]).value_or(-1);
  if (precision < 1 || precision > kMostDigits || scale < 0 || scale > precision)
    return std::nullopt;
  return Type{TypeId::kDecimal, static_cast<uint8_t>(precision), static_cast<uint8_t>(scale)};
}

int64_t ScalarUnit(Type type) {
  using enum TypeId;
  if (type.id == kDate) return 86'400'000'000'000;
  return type.id == kTime || type.id == kTimestamp || type.id == kTimestampTz ? 1000 : 1;
}

Int128 IntegerOfBytes(std::string_view bytes) {
  Int128 number = !bytes.empty() && static_cast<uint8_t>(bytes[0]) >= 0x80 ? -1 : 0;
  for (const char byte : bytes) number = (number * 256) + static_cast<uint8_t>(byte);
  return number;
}

std::optional<Scalar> ScalarOfBytes(Type type, std::string_view bytes) {
  using enum TypeId;
  switch (type.id) {
    case kVarchar:
    case kBlob:
      return std::string(bytes);
    case kUuid:
      return bytes.size() == sizeof(Int128) ? std::string(bytes) : ParseScalar(type, bytes);
    case kBoolean:
      if (bytes.size() != 1) return std::nullopt;
      return Int128{bytes[0] != 0 ? 1 : 0};
    case kDecimal:
      if (bytes.empty() || bytes.size() > sizeof(Int128)) return std::nullopt;
      return IntegerOfBytes(bytes);
    case kFloat32:
    case kFloat64:
      // A file keeps the bytes of the type that the column had then.
      if (const auto narrow = NumberIn<float>(bytes)) return double{*narrow};
      return NumberIn<double>(bytes);
    default:
      const auto narrow = NumberIn<int32_t>(bytes);
      const std::optional<int64_t> number = narrow ? *narrow : NumberIn<int64_t>(bytes);
      if (!number || (narrow && type.id != kDate && ScalarUnit(type) != 1)) return std::nullopt;
      return Int128{*number} * ScalarUnit(type);
  }
}

std::optional<std::string> BytesOfScalar(Type type, const Scalar& value) {
  using enum TypeId;
  if (const auto* bytes = std::get_if<std::string>(&value)) return *bytes;
  if (const auto* real = std::get_if<double>(&value))
    return type.id == kFloat32 ? BytesOfNumber(static_cast<float>(*real)) : BytesOfNumber(*real);
  const Int128 number = std::get<Int128>(value) / ScalarUnit(type);
  if (number * ScalarUnit(type) != std::get<Int128>(value)) return std::nullopt;
  if (type.id == kDecimal) return ShortestBytesOf(number);
  if (type.id == kBoolean) return BytesIfFits<int8_t>(number);
  return type.id == kInt32 || type.id == kDate ? BytesIfFits<int32_t>(number)
                                               : BytesIfFits<int64_t>(number);
}

}  // namespace lochan::formats::iceberg
