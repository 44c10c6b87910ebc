#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/predicate.h"
#include "samples.h"

// Pruning by statistics, against a twin that looks at every row.
namespace lochan {
namespace {

template <typename T>
using Values = std::vector<std::optional<T>>;

template <typename T>
bool IsNotANumber(const T& value) {
  if constexpr (std::is_floating_point_v<T>) return std::isnan(value);
  return false;
}

template <typename T>
bool Below(const T& left, const T& right) {
  return !IsNotANumber(left) && (IsNotANumber(right) || left < right);
}

template <typename T>
bool RowMatches(const Predicate& predicate, const std::optional<T>& row) {
  using enum Predicate::Kind;
  const auto matches = [&](const Predicate& operand) { return RowMatches(operand, row); };
  if (predicate.kind == kAll) return std::ranges::all_of(predicate.operands, matches);
  if (predicate.kind == kAny) return std::ranges::any_of(predicate.operands, matches);
  if (!row) return predicate.kind == kIsNull;
  const bool less = Below(*row, std::get<T>(predicate.constant));
  const bool greater = Below(std::get<T>(predicate.constant), *row);
  switch (predicate.kind) {
    case kEqual:
      return !less && !greater;
    case kNotEqual:
      return less || greater;
    case kLess:
      return less;
    case kLessOrEqual:
      return !greater;
    case kGreater:
      return greater;
    case kGreaterOrEqual:
      return !less;
    default:
      return predicate.kind == kIsNotNull;
  }
}

bool OneIn(int count) { return *rc::gen::resize(100, rc::gen::inRange(0, count)) == 1; }

template <typename Wide, typename T>
Predicate DrawPredicate(const rc::Gen<T>& value, int depth) {
  using enum Predicate::Kind;
  if (depth > 0 && OneIn(3)) {
    std::vector operands = {DrawPredicate<Wide>(value, depth - 1),
                            DrawPredicate<Wide>(value, depth - 1)};
    return OneIn(2) ? Predicate::All(std::move(operands)) : Predicate::Any(std::move(operands));
  }
  const auto kind = *rc::gen::element(kIsNull, kIsNotNull, kEqual, kNotEqual, kLess, kLessOrEqual,
                                      kGreater, kGreaterOrEqual);
  return Predicate::On(kNumberField, kind, static_cast<Wide>(*value));
}

// Adds a few rows to `rows`, and gives their statistics as a writer would.
template <typename Wide, typename T>
ColumnStats DrawRows(Type type, const rc::Gen<T>& value, Values<Wide>& rows) {
  ColumnStats stats{.value_count = 0, .null_count = 0};
  if (type.IsFloat()) stats.contains_nan = false;
  std::vector<T> ordinary;
  do {
    if (OneIn(5)) {
      rows.emplace_back();
      ++*stats.null_count;
      continue;
    }
    const T drawn = *value;
    rows.emplace_back(drawn);
    ++*stats.value_count;
    if (IsNotANumber(drawn)) {
      stats.contains_nan = true;
    } else {
      ordinary.push_back(drawn);
    }
  } while (OneIn(2));
  if (!ordinary.empty()) {
    stats.min = std::format("{}", std::ranges::min(ordinary));
    stats.max = std::format("{}", std::ranges::max(ordinary));
  }
  MakeStorable(type, stats);
  return stats;
}

// The rows are written as `written`, and read as `present`, whose scalars are `Wide`.
template <typename Wide, typename T>
void CheckPruning(Type written, Type present, const rc::Gen<T>& value) {
  Values<Wide> rows;
  ColumnStats stats = DrawRows(written, value, rows);
  if (OneIn(2)) stats = Union(written, stats, DrawRows(written, value, rows));
  // Another writer may leave out any part.
  if (OneIn(10)) stats.value_count.reset();
  if (OneIn(10)) stats.null_count.reset();
  if (OneIn(10)) stats.contains_nan.reset();
  if (OneIn(10)) stats.min.reset();
  if (OneIn(10)) stats.max.reset();

  const ValueRange range = RangeOf(present, stats);
  for (int tries = 0; tries < 4; ++tries) {
    const Predicate predicate = DrawPredicate<Wide>(value, 2);
    const bool kept = MayMatch(predicate, [&](FieldId) { return &range; });
    for (const std::optional<Wide>& row : rows) {
      const bool matches = RowMatches(predicate, row);
      RC_ASSERT(kept || !matches);
      const ValueRange alone = RangeOf(row ? std::optional<Scalar>(*row) : std::nullopt);
      RC_ASSERT(MayMatch(predicate, [&](FieldId) { return &alone; }) == matches);
    }
  }
}

template <typename Float, typename Bits>
rc::Gen<Float> Floats() {
  using Limits = std::numeric_limits<Float>;
  return rc::gen::oneOf(
      rc::gen::element<Float>(Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(),
                              Limits::max(), Limits::denorm_min(), Float{0}, -Float{0}),
      rc::gen::map(rc::gen::inRange(-3, 4),
                   [](int tenths) { return static_cast<Float>(tenths) / 10; }),
      rc::gen::map(rc::gen::arbitrary<Bits>(),
                   [](Bits bits) { return std::bit_cast<Float>(bits); }));
}

RC_GTEST_PROP(Pruning, KeepsMatchingIntegers, ()) {
  CheckPruning<Int128>(kBigint, kBigint,
                       rc::gen::element<int64_t>(INT64_MIN, -10, -9, 0, 9, 10, 11, INT64_MAX));
}

RC_GTEST_PROP(Pruning, KeepsMatchingDoubles, ()) {
  CheckPruning<double>(kDouble, kDouble, Floats<double, uint64_t>());
}

RC_GTEST_PROP(Pruning, KeepsMatchingFloats, ()) {
  CheckPruning<double>(kFloat, kFloat, Floats<float, uint32_t>());
}

RC_GTEST_PROP(Pruning, KeepsMatchingFloatsOfAWidenedColumn, ()) {
  CheckPruning<double>(kFloat, kDouble, Floats<float, uint32_t>());
}

RC_GTEST_PROP(Pruning, KeepsMatchingTextOfAnyLength, ()) {
  const auto piece =
      rc::gen::element<std::string>("", "a", "b", "~", "\x7F", "é", "𝄞", std::string(1, '\0'));
  const auto text =
      rc::gen::apply([](size_t length, const std::string& a,
                        const std::string& b) { return std::string(length, 'a') + a + b; },
                     rc::gen::element<size_t>(0, 63, 254, 255, 256), piece, piece);
  CheckPruning<std::string>(kVarchar, kVarchar, text);
}

}  // namespace
}  // namespace lochan
