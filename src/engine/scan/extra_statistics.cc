#include "engine/scan/extra_statistics.h"

#include "core/extra_stats.h"
#include "duckdb/storage/statistics/geometry_stats.hpp"
#include "duckdb/storage/statistics/variant_stats.hpp"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

void SetExtent(std::span<const ValueRange> parts, BaseStatistics& stats) {
  GeometrySummary all;
  for (const ValueRange& part : parts) {
    if (!part.may_be_ordinary) continue;
    const auto summary = ParseGeometrySummary(part.extra.value_or(""));
    // Other writers also leave out a box that is not finite.
    if (!summary || !summary->axes[0] || !summary->axes[1]) return;
    all.Add(*summary);
  }
  const auto& x = all.axes[0];
  const auto& y = all.axes[1];
  if (!x || !y) return;
  GeometryExtent& extent = GeometryStats::GetExtent(stats);
  extent.x_min = x->min - kGeometryRounding;
  extent.x_max = x->max + kGeometryRounding;
  extent.y_min = y->min - kGeometryRounding;
  extent.y_max = y->max + kGeometryRounding;
}

std::optional<Type> SoleTypeOf(std::span<const ValueRange> parts) {
  std::optional<Type> sole;
  for (const ValueRange& part : parts) {
    if (!part.may_be_ordinary) continue;
    const VariantFields fields = ParseVariantFields(part.extra.value_or(""));
    if (fields.size() != 1 || fields[0].path != "root" || (sole && sole != fields[0].type))
      return std::nullopt;
    sole = fields[0].type;
  }
  return sole;
}

}  // namespace

BaseStatistics ExtraStatisticsOf(const Column& leaf, std::span<const ValueRange> parts) {
  BaseStatistics stats = BaseStatistics::CreateUnknown(ToLogicalType(leaf));
  if (leaf.type.id == TypeId::kGeometry) {
    SetExtent(parts, stats);
    return stats;
  }
  const auto sole = SoleTypeOf(parts);
  if (!sole || sole->IsNested()) return stats;
  const LogicalType type = ToLogicalType({.type = *sole});
  BaseStatistics shredded = VariantStats::CreateShredded(
      LogicalType::STRUCT({{"typed_value", type}, {"untyped_value_index", LogicalType::UINTEGER}}));
  shredded.Set(StatsInfo::CAN_HAVE_NULL_AND_VALID_VALUES);
  VariantStats::SetUnshreddedStats(shredded, VariantStats::GetUnshreddedStats(stats));
  BaseStatistics& halves = VariantStats::GetShreddedStats(shredded);
  halves.Set(StatsInfo::CAN_HAVE_NULL_AND_VALID_VALUES);
  StructStats::SetChildStats(halves, VariantStats::TYPED_VALUE_INDEX,
                             BaseStatistics::CreateUnknown(type));
  // No value lies outside the typed half.
  BaseStatistics& untyped = StructStats::GetChildStats(halves, VariantStats::UNTYPED_VALUE_INDEX);
  untyped.Set(StatsInfo::CAN_HAVE_NULL_VALUES);
  untyped.Set(StatsInfo::CANNOT_HAVE_VALID_VALUES);
  return shredded;
}

}  // namespace lochan::engine
