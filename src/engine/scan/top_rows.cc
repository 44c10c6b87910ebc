#include "engine/scan/top_rows.h"

#include <numeric>

#include "engine/scan/filters.h"

namespace lochan::engine {
namespace {

DynamicFilterData* FindTighteningBound(const TableFilter& filter) {
  if (filter.filter_type == TableFilterType::DYNAMIC_FILTER)
    return filter.Cast<DynamicFilter>().filter_data.get();
  if (filter.filter_type == TableFilterType::OPTIONAL_FILTER) {
    const auto& child = filter.Cast<OptionalFilter>().child_filter;
    return child ? FindTighteningBound(*child) : nullptr;
  }
  if (filter.filter_type != TableFilterType::CONJUNCTION_AND &&
      filter.filter_type != TableFilterType::CONJUNCTION_OR)
    return nullptr;
  for (const auto& child : static_cast<const ConjunctionFilter&>(filter).child_filters) {
    if (DynamicFilterData* bound = FindTighteningBound(*child)) return bound;
  }
  return nullptr;
}

bool WantsLargest(DynamicFilterData& bound) {
  const std::scoped_lock lock(bound.lock);
  const ExpressionType comparison = bound.filter->comparison_type;
  return comparison == ExpressionType::COMPARE_GREATERTHAN ||
         comparison == ExpressionType::COMPARE_GREATERTHANOREQUALTO;
}

}  // namespace

std::function<bool(size_t)> PrepareForTopRows(
    const ScanSpec& spec, FileEntries& files,
    const std::function<std::vector<ValueRange>(FieldId)>& ranges_of) {
  for (idx_t place = 0; files.size() > 1 && place < spec.columns.size(); ++place) {
    const Column* column = spec.TableColumn(place);
    const TableFilter* filter = spec.FilterOn(place);
    DynamicFilterData* bound =
        column != nullptr && filter != nullptr ? FindTighteningBound(*filter) : nullptr;
    if (bound == nullptr || column->type.IsNested()) continue;

    const std::vector<ValueRange> ranges = ranges_of(column->id);
    const bool largest = WantsLargest(*bound);
    std::vector<size_t> order(files.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](size_t a, size_t b) {
      const auto& left = largest ? ranges[a].max : ranges[a].min;
      const auto& right = largest ? ranges[b].max : ranges[b].min;
      if (!left || !right) return !left && right.has_value();
      return largest ? std::is_gt(Compare(*left, *right)) : std::is_lt(Compare(*left, *right));
    });
    FileEntries ordered;
    std::vector<ValueRange> ordered_ranges;
    for (size_t i : order) {
      ordered.push_back(files[i]);
      ordered_ranges.push_back(ranges[i]);
    }
    files = std::move(ordered);
    return [column, filter, ordered_ranges = std::move(ordered_ranges)](size_t file) {
      return MayMatch(ToPredicate(*filter, *column, Bounds::kAsOfNow),
                      [&](FieldId) { return &ordered_ranges[file]; });
    };
  }
  return {};
}

}  // namespace lochan::engine
