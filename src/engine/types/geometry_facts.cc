#include "engine/types/geometry_facts.h"

#include <cmath>

#include "core/text.h"

namespace lochan::engine {
namespace {

std::array<GeometrySummary::Span, 4> SpansOf(const GeometryExtent& extent) {
  return {{{extent.x_min, extent.x_max},
           {extent.y_min, extent.y_max},
           {extent.z_min, extent.z_max},
           {extent.m_min, extent.m_max}}};
}

bool IsUnusedAxis(GeometrySummary::Span span) {
  return span.min == GeometryExtent::EMPTY_MIN && span.max == GeometryExtent::EMPTY_MAX;
}

}  // namespace

void GeometryFacts::Add(const string_t& wkb) {
  GeometryExtent own = GeometryExtent::Empty();
  Geometry::GetExtent(wkb, own);
  for (const auto& span : SpansOf(own))
    is_finite_ &= IsUnusedAxis(span) || (std::isfinite(span.min) && std::isfinite(span.max));
  extent_.Merge(own);
  const auto [kind, vertex] = Geometry::GetType(wkb);
  types_.Add(kind, vertex);
}

void GeometryFacts::Add(const GeometryFacts& other) {
  is_finite_ &= other.is_finite_;
  extent_.Merge(other.extent_);
  types_.Merge(other.types_);
}

std::optional<std::string> GeometryFacts::Json() const {
  if (!is_finite_) return std::nullopt;
  GeometrySummary summary;
  for (size_t axis = 0; const auto& span : SpansOf(extent_)) {
    if (!IsUnusedAxis(span)) summary.axes.at(axis) = span;
    ++axis;
  }
  for (const string& type : types_.ToString(/*snake_case=*/true))
    summary.types.insert(FoldCase(type));
  return ToJson(summary);
}

}  // namespace lochan::engine
