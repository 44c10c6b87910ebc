#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/stats.h"

// The statistics of GEOMETRY and VARIANT columns, which the catalog holds as JSON in `extra_stats`.
namespace lochan {

struct GeometrySummary {
  struct Span {
    double min = 0;
    double max = 0;
  };
  std::array<std::optional<Span>, 4> axes;  // X, Y, Z and M. Empty for one that no value has.
  std::set<std::string> types;              // Such as `point` and `linestring_z`.

  void Add(const GeometrySummary& other);
};

// Other writers round a span's ends to six decimals, and so the values may lie this far outside.
inline constexpr double kGeometryRounding = 1e-6;

// A place in a column's variants where every value is NULL, absent or of one primitive type.
struct VariantField {
  std::string path;  // Such as `root`, `"a"."b"` or `element."a"`.
  Type type;
  ColumnStats stats;
};

using VariantFields = std::vector<VariantField>;

// The spans must be finite.
std::string ToJson(const GeometrySummary& summary);
// Empty if there are no fields.
std::optional<std::string> ToJson(const VariantFields& fields);

// Text that cannot be understood says nothing, and gives an empty result.
std::optional<GeometrySummary> ParseGeometrySummary(std::string_view json);
VariantFields ParseVariantFields(std::string_view json);

// What holds for the rows of both. Empty if either is unknown.
std::optional<std::string> UnionOfExtra(Type type, const std::optional<std::string>& left,
                                        const std::optional<std::string>& right);

}  // namespace lochan
