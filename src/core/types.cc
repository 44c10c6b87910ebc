#include "core/types.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"

namespace lochan {
namespace {

// In the order of TypeId.
constexpr auto kTypeNames = std::to_array<std::string_view>(
    {"boolean",   "int8",        "int16",       "int32",        "int64",        "int128",
     "uint8",     "uint16",      "uint32",      "uint64",       "uint128",      "float32",
     "float64",   "decimal",     "time",        "time_ns",      "timetz",       "date",
     "timestamp", "timestamptz", "timestamp_s", "timestamp_ms", "timestamp_ns", "interval",
     "varchar",   "blob",        "json",        "uuid",         "list",         "struct",
     "map",       "variant",     "geometry"});
static_assert(kTypeNames.size() == static_cast<size_t>(TypeId::kGeometry) + 1);

std::optional<Type> ParseDecimalType(std::string_view text) {
  constexpr std::string_view kOpening = "decimal(";
  if (!text.starts_with(kOpening) || !text.ends_with(')')) return std::nullopt;
  const auto parts =
      SplitOutsideQuotes(text.substr(kOpening.size(), text.size() - kOpening.size() - 1), ',');
  if (parts.size() != 2) return std::nullopt;
  const int64_t precision = ParseInteger(parts[0]).value_or(-1);
  const int64_t scale = ParseInteger(parts[1]).value_or(-1);
  if (precision < 1 || precision > 38 || scale < 0 || scale > precision) return std::nullopt;
  return Type{TypeId::kDecimal, static_cast<uint8_t>(precision), static_cast<uint8_t>(scale)};
}

}  // namespace

Type ParseType(std::string_view text) {
  std::string name = FoldCase(text);
  std::erase(name, ' ');
  if (auto decimal = ParseDecimalType(name)) return *decimal;
  if (name == "timestamp_us") return {TypeId::kTimestamp};
  const auto* found = std::ranges::find(kTypeNames, name);
  if (found == kTypeNames.end() || name == "decimal") {
    throw Error(ErrorKind::kUnsupported,
                "The catalog names the unsupported type '{}', which DuckLake 1.0 does not have. "
                "Open the lake "
                "with the tool that wrote it",
                text);
  }
  return {static_cast<TypeId>(found - kTypeNames.begin())};
}

std::string ToString(Type type) {
  if (type.id == TypeId::kDecimal) return std::format("decimal({},{})", type.precision, type.scale);
  return std::string(kTypeNames.at(static_cast<size_t>(type.id)));
}

}  // namespace lochan
