#include "core/stats.h"

#include "core/extra_stats.h"
#include "core/scalar.h"

namespace lochan {
namespace {

using Bound = std::optional<std::string>;

constexpr size_t kLongestBoundBytes = 256;

// The looser of two bounds, which is the one that compares as `side`.
Bound Looser(Type type, const Bound& left, const Bound& right, std::weak_ordering side) {
  if (!left || !right) return std::nullopt;
  const auto left_value = ParseScalar(type, *left);
  const auto right_value = ParseScalar(type, *right);
  if (!left_value || !right_value) return std::nullopt;
  return Compare(*right_value, *left_value) == side ? right : left;
}

std::optional<int64_t> SumIfKnown(std::optional<int64_t> left, std::optional<int64_t> right) {
  if (!left || !right) return std::nullopt;
  return *left + *right;
}

std::optional<bool> EitherIfKnown(std::optional<bool> left, std::optional<bool> right) {
  if (left == true || right == true) return true;
  if (!left || !right) return std::nullopt;
  return false;
}

void CutAtCharacter(std::string& text) {
  size_t length = kLongestBoundBytes;
  while (length > 0 && (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80U) --length;
  text.resize(length);
}

// Turns a prefix into a bound above all text that starts with it.
bool RaisePrefix(std::string& text) {
  while (!text.empty() && static_cast<unsigned char>(text.back()) >= 0x7F) text.pop_back();
  if (text.empty()) return false;
  ++text.back();
  return true;
}

}  // namespace

ColumnStats Union(Type type, const ColumnStats& left, const ColumnStats& right) {
  ColumnStats both;
  both.size_bytes = SumIfKnown(left.size_bytes, right.size_bytes);
  both.value_count = SumIfKnown(left.value_count, right.value_count);
  both.null_count = SumIfKnown(left.null_count, right.null_count);
  both.contains_nan = EitherIfKnown(left.contains_nan, right.contains_nan);
  const ColumnStats& first = left.value_count == 0 ? right : left;
  const ColumnStats& second = right.value_count == 0 ? first : right;
  both.min = Looser(type, first.min, second.min, std::weak_ordering::less);
  both.max = Looser(type, first.max, second.max, std::weak_ordering::greater);
  both.extra = UnionOfExtra(type, left.extra, right.extra);
  return both;
}

std::optional<TableColumnStats> Widen(Type type, const std::optional<TableColumnStats>& before,
                                      const ColumnStats& added) {
  TableColumnStats after =
      before.value_or(TableColumnStats{false, added.contains_nan, {}, {}, added.extra});
  after.contains_null = EitherIfKnown(after.contains_null, added.null_count != 0);
  if (before) after.extra = UnionOfExtra(type, before->extra, added.extra);
  if (added.value_count == 0) return after;
  after.contains_nan = EitherIfKnown(after.contains_nan, added.contains_nan);
  const bool had_bounds = after.min || after.max;
  const bool adds_only_nan = added.contains_nan == true && !added.min && !added.max;
  if (adds_only_nan || (!had_bounds && HasExtraStats(type))) return after;
  after.min = had_bounds ? Looser(type, after.min, added.min, std::weak_ordering::less) : added.min;
  after.max =
      had_bounds ? Looser(type, after.max, added.max, std::weak_ordering::greater) : added.max;
  if (!after.min || !after.max) return std::nullopt;
  return after;
}

void MakeStorable(Type type, ColumnStats& stats) {
  const bool is_text = type.id == TypeId::kVarchar || type.id == TypeId::kJson;
  if (is_text && stats.min && stats.min->size() > kLongestBoundBytes) CutAtCharacter(*stats.min);
  if (is_text && stats.max && stats.max->size() > kLongestBoundBytes) {
    CutAtCharacter(*stats.max);
    if (!RaisePrefix(*stats.max)) stats.max.reset();
  }
  const auto storable = [&](const Bound& bound) {
    if (!bound || bound->size() > 2 * kLongestBoundBytes) return false;
    const auto value = ParseScalar(type, *bound);
    return value && !IsNan(*value) && bound->find('\0') == std::string::npos;
  };
  if (!storable(stats.min) || !storable(stats.max)) {
    stats.min.reset();
    stats.max.reset();
  }
}

}  // namespace lochan
