#include "core/predicate.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <utility>

namespace lochan {
namespace {

using Kind = Predicate::Kind;

// A text bound this long may be a bare prefix of the true maximum.
constexpr size_t kMayBeCutBytes = 64;

// Whether some value in [min, max] may compare with `constant` as `kind` asks.
bool BoundsMayMatch(Kind kind, const Scalar& constant, const std::optional<Scalar>& min,
                    const std::optional<Scalar>& max) {
  const auto low = min ? Compare(*min, constant) : std::weak_ordering::less;
  const auto high = max ? Compare(*max, constant) : std::weak_ordering::greater;
  switch (kind) {
    case Kind::kEqual:
      return std::is_lteq(low) && std::is_gteq(high);
    case Kind::kNotEqual:
      return std::is_neq(low) || std::is_neq(high);
    case Kind::kLess:
      return std::is_lt(low);
    case Kind::kLessOrEqual:
      return std::is_lteq(low);
    case Kind::kGreater:
      return std::is_gt(high);
    default:
      return std::is_gteq(high);
  }
}

bool DatePartMayMatch(const Predicate& predicate, const ValueRange& range) {
  if (!range.may_be_ordinary || !range.min || !range.max) return range.may_be_ordinary;
  constexpr int64_t kLargestOffsetNanos = int64_t{24} * 3'600'000'000'000;
  const int64_t slack = predicate.in_local_time ? kLargestOffsetNanos : 0;
  const auto parts = DatePartRange(predicate.part, std::get<Int128>(*range.min) - slack,
                                   std::get<Int128>(*range.max) + slack);
  return !parts ||
         BoundsMayMatch(predicate.kind, predicate.constant, Int128{parts->min}, Int128{parts->max});
}

bool ColumnMayMatch(const Predicate& predicate, const ValueRange& range) {
  if (IsDatePart(predicate.part)) return DatePartMayMatch(predicate, range);
  if (predicate.kind == Kind::kIsNull) return range.may_be_null;
  if (predicate.kind == Kind::kIsNotNull) return range.may_be_ordinary || range.may_be_nan;
  if (range.may_be_nan) {
    const Scalar nan = std::numeric_limits<double>::quiet_NaN();
    if (BoundsMayMatch(predicate.kind, predicate.constant, nan, nan)) return true;
  }
  return range.may_be_ordinary &&
         BoundsMayMatch(predicate.kind, predicate.constant, range.min, range.max);
}

// A float32 bound such as 0.1 names another number once its column is float64. This gives that
// number, if the text is how a float32 would be written.
std::optional<Scalar> AsWrittenForFloat32(const std::string& text) {
  auto narrow = ParseScalar({TypeId::kFloat32}, text);
  if (!narrow) return std::nullopt;
  std::array<char, 32> shortest{};
  char* end =
      std::to_chars(shortest.begin(), shortest.end(), static_cast<float>(std::get<double>(*narrow)),
                    std::chars_format::scientific)
          .ptr;
  const Type wide{TypeId::kFloat64};
  if (ParseScalar(wide, {shortest.begin(), end}) != ParseScalar(wide, text)) return std::nullopt;
  return narrow;
}

std::optional<Scalar> ReadBound(Type type, const std::optional<std::string>& text,
                                std::weak_ordering side) {
  if (!text) return std::nullopt;
  auto bound = ParseScalar(type, *text);
  if (!bound || IsNan(*bound)) return std::nullopt;
  if (type.id == TypeId::kFloat64) {
    auto narrow = AsWrittenForFloat32(*text);
    if (narrow && Compare(*narrow, *bound) == side) return narrow;
  }
  auto* bytes = std::get_if<std::string>(&*bound);
  if (bytes != nullptr && std::is_gt(side) && bytes->size() >= kMayBeCutBytes) {
    if (type.id == TypeId::kBlob) return std::nullopt;
    *bytes += '\xFF';  // Above every byte of UTF-8.
  }
  return bound;
}

}  // namespace

Predicate Predicate::All(std::vector<Predicate> operands) {
  return {Kind::kAll, std::move(operands), {}, {}};
}

Predicate Predicate::Any(std::vector<Predicate> operands) {
  return {Kind::kAny, std::move(operands), {}, {}};
}

Predicate Predicate::On(FieldId field, Kind kind, Scalar constant) {
  return {kind, {}, field, std::move(constant)};
}

std::set<FieldId> Predicate::Fields() const {
  if (kind == Kind::kContains) return {};
  if (kind != Kind::kAll && kind != Kind::kAny) return {field};
  std::set<FieldId> fields;
  for (const Predicate& operand : operands) fields.merge(operand.Fields());
  return fields;
}

ValueRange RangeOf(Type type, const ColumnStats& stats) {
  ValueRange range;
  range.extra = stats.extra;
  // The reference counts no rows at all for the types on which it has no statistics.
  const bool is_uncounted = stats.value_count == 0 && stats.null_count == 0;
  // Nor does it count a NULL variant as NULL.
  range.may_be_null = stats.null_count != 0 || is_uncounted || type.id == TypeId::kVariant;
  range.may_be_ordinary = stats.value_count != 0 || is_uncounted || stats.min || stats.max;
  range.may_be_nan = type.IsFloat() && stats.contains_nan != false;
  range.min = ReadBound(type, stats.min, std::weak_ordering::less);
  range.max = ReadBound(type, stats.max, std::weak_ordering::greater);
  if (range.min && range.max && std::is_gt(Compare(*range.min, *range.max))) {
    range.min.reset();
    range.max.reset();
  }
  return range;
}

ValueRange RangeOf(std::optional<Scalar> value) {
  const bool nan = value && IsNan(*value);
  return {!value, nan, value && !nan, value, std::move(value)};
}

void Include(ValueRange& all, const ValueRange& more) {
  all.may_be_null |= more.may_be_null;
  all.may_be_nan |= more.may_be_nan;
  if (!more.may_be_ordinary) return;
  if (!std::exchange(all.may_be_ordinary, true)) {
    all.min = more.min;
    all.max = more.max;
    return;
  }
  if (all.min && (!more.min || std::is_lt(Compare(*more.min, *all.min)))) all.min = more.min;
  if (all.max && (!more.max || std::is_gt(Compare(*more.max, *all.max)))) all.max = more.max;
}

bool MayMatch(const Predicate& predicate, const RangeLookup& ranges) {
  const auto may_match = [&](const Predicate& operand) { return MayMatch(operand, ranges); };
  if (predicate.kind == Kind::kAll) return std::ranges::all_of(predicate.operands, may_match);
  if (predicate.kind == Kind::kAny) return std::ranges::any_of(predicate.operands, may_match);
  if (predicate.kind == Kind::kContains) return true;
  const ValueRange* range = ranges(predicate.field);
  return range == nullptr || ColumnMayMatch(predicate, *range);
}

}  // namespace lochan
