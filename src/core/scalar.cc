#include "core/scalar.h"

#include <charconv>
#include <cmath>

#include "core/error.h"
#include "core/text.h"

namespace lochan {
namespace {

std::optional<Scalar> ParseScaled(std::string_view text, int scale) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  const size_t point = std::min(text.find('.'), text.size());
  std::string_view fraction = text.substr(std::min(point + 1, text.size()));
  if (point == 0 && fraction.empty()) return std::nullopt;
  while (fraction.ends_with('0')) fraction.remove_suffix(1);
  if (std::ssize(fraction) > scale) return std::nullopt;

  std::string digits(text.substr(0, point));
  digits.append(fraction).append(static_cast<size_t>(scale) - fraction.size(), '0');
  Int128 value = 0;
  for (char digit : digits) {
    if (digit < '0' || digit > '9' || __builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, digit - '0', &value)) {
      return std::nullopt;
    }
  }
  return negative ? -value : value;
}

template <typename Float>
std::optional<Scalar> ParseFloat(std::string_view text) {
  Float value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || stop != text.end()) return std::nullopt;
  return static_cast<double>(value);
}

std::optional<Scalar> ParseUuid(std::string_view text) {
  std::string hex(text);
  std::erase(hex, '-');
  if (hex.size() != 32) return std::nullopt;
  return FromHex(hex);
}

}  // namespace

std::optional<Scalar> ParseScalar(Type type, std::string_view text) {
  using enum TypeId;
  switch (type.id) {
    case kBoolean:
      if (text == "true" || text == "false") return Int128{text == "true" ? 1 : 0};
      return ParseScaled(text, 0);
    case kInt8:
    case kInt16:
    case kInt32:
    case kInt64:
    case kUint8:
    case kUint16:
    case kUint32:
    case kUint64:
    case kDecimal:
      return ParseScaled(text, type.scale);
    case kFloat32:
      return ParseFloat<float>(text);
    case kFloat64:
      return ParseFloat<double>(text);
    case kTime:
    case kTimeNs:
      return ParseTimeNanos(text);
    case kDate:
    case kTimestamp:
    case kTimestampTz:
    case kTimestampS:
    case kTimestampMs:
    case kTimestampNs:
      return ParseTimestampNanos(text);
    case kVarchar:
    case kJson:
      return std::string(text);
    case kBlob:
      return FromHex(text);
    case kUuid:
      return ParseUuid(text);
    default:
      return std::nullopt;
  }
}

bool IsNan(const Scalar& value) {
  const auto* number = std::get_if<double>(&value);
  return number != nullptr && std::isnan(*number);
}

std::weak_ordering Compare(const Scalar& left, const Scalar& right) {
  Check(left.index() == right.index());
  if (IsNan(left) || IsNan(right)) return IsNan(left) <=> IsNan(right);
  const std::partial_ordering order = left <=> right;
  if (std::is_lt(order)) return std::weak_ordering::less;
  return std::is_gt(order) ? std::weak_ordering::greater : std::weak_ordering::equivalent;
}

}  // namespace lochan
