#pragma once

#include <optional>
#include <string>

#include "core/extra_stats.h"
#include "duckdb/common/types/geometry.hpp"
#include "duckdb/storage/statistics/geometry_stats.hpp"
#include "engine/duckdb.h"

namespace lochan::engine {

// The extent and the kinds of some geometries.
class GeometryFacts {
 public:
  void Add(const string_t& wkb);
  void Add(const GeometryFacts& other);

  // For `extra_stats`. Empty if a coordinate is infinite or NaN.
  std::optional<std::string> Json() const;

 private:
  GeometryExtent extent_ = GeometryExtent::Empty();
  GeometryTypeSet types_ = GeometryTypeSet::Empty();
  bool is_finite_ = true;
};

}  // namespace lochan::engine
