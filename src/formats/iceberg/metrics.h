#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/definitions.h"
#include "core/predicate.h"
#include "core/stats.h"

namespace lochan::formats::iceberg {

// What a manifest says of one file's columns. It is packed, since a table has millions of these
// numbers and a query asks for few.
class Metrics {
 public:
  // By the field ids that manifests give them.
  enum class Kind : uint8_t {
    kSize = 108,
    kValues = 109,  // NULLs too.
    kNulls = 110,
    kNans = 137,
    kLower = 125,
    kUpper = 128,
  };

  void AddBytes(Kind kind, FieldId field, std::string_view bytes);
  void AddCount(Kind kind, FieldId field, int64_t count);

  std::optional<std::string_view> Bytes(Kind kind, FieldId field) const;
  std::optional<int64_t> Count(Kind kind, FieldId field) const;
  std::vector<std::pair<FieldId, std::string_view>> All(Kind kind) const;
  static int64_t CountIn(std::string_view bytes);

  size_t size_bytes() const { return packed_.size(); }

 private:
  // Until `visit` gives true.
  template <typename Visit>
  void ForEach(Kind kind, const Visit& visit) const;

  std::string packed_;
};

// Of a leaf that is within no list or map.
ValueRange RangeOfLeaf(const Metrics& metrics, const Column& leaf, bool is_top, int64_t rows);

// Throws kUnsupported if the bounds show a date or a time that Iceberg does not have.
void RefuseLackingValues(const Columns& served, const StatsByField& stats);

// Gives what is certain of a lake's statistics, for a leaf of a served type. Clients answer min()
// and max() from the bounds of numbers, so those are left out unless they are values that occur.
void AddLeafMetrics(const Column& leaf, bool is_top, const ColumnStats& stats, int64_t rows,
                    Metrics& metrics);

}  // namespace lochan::formats::iceberg
