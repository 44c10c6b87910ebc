#pragma once

#include <map>
#include <optional>
#include <set>

#include "core/definitions.h"
#include "core/stats.h"
#include "engine/duckdb.h"
#include "engine/types/geometry_facts.h"
#include "engine/types/variant_facts.h"

namespace lochan::engine {

// What a Parquet file must do otherwise than usual, to give some rows back exactly.
struct Precautions {
  // Leaves with a value that their usual Parquet type cannot hold.
  std::set<FieldId> as_text;
  // DuckDB's dictionary encoding takes 0.0 and -0.0 for one value.
  bool without_dictionaries = false;

  void Add(const Precautions& other);
  bool operator==(const Precautions&) const = default;
};

// What one pass over some rows tells of each leaf column.
class RowFacts {
 public:
  void Add(const Columns& columns, DataChunk& rows);
  void Add(const RowFacts& other);

  // Fit for the catalog. Reserved columns have none.
  StatsByField Stats(const Columns& columns) const;
  // The least and the greatest value of a reserved column, if the rows have it.
  std::optional<std::pair<int64_t, int64_t>> Extremes(FieldId reserved) const;
  const VariantFacts& Variants(FieldId column) const;
  const Precautions& precautions() const { return precautions_; }

 private:
  struct Leaf {
    int64_t values = 0;
    int64_t nulls = 0;
    bool has_nan = false;
    Value min;
    Value max;
    GeometryFacts geometry;
    VariantFacts variant;

    void Cover(const Value& low, const Value& high);
  };
  struct Slice;

  void AddField(const Column& field, const Slice& slice);
  void AddFields(const Column& parent, Vector& values, const RecursiveUnifiedVectorFormat& format,
                 const Slice& slice);
  void AddSpecialLeaf(const Column& field, const Slice& slice);
  template <typename T>
  void AddLeaf(const Column& field, const Slice& slice);

  std::map<FieldId, Leaf> leaves_;
  Precautions precautions_;
};

// A value as the format's statistics spell it. Empty if it has no text.
std::optional<std::string> StatsText(const Value& value);

}  // namespace lochan::engine
