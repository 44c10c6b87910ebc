#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/extra_stats.h"
#include "duckdb/common/types/variant.hpp"
#include "engine/duckdb.h"

namespace lochan::engine {

// What was seen at one place in a column's variants, and at the places within it.
class VariantFacts {
 public:
  // Takes in a row that is not NULL. False if it holds the variant's own null.
  bool AddRow(const UnifiedVariantVectorData& variant, idx_t row);
  void Add(const VariantFacts& other);

  // The places that have one primitive type throughout. `rows` counts the NULLs too.
  VariantFields Fields(int64_t rows) const;
  // A type under which most of these values would have Parquet columns of their own.
  std::optional<LogicalType> ShreddedType() const;
  // False if DuckDB's writer would lose a member under that type: one whose key differs from a
  // field's name only in its case. Likewise if it would misread a decimal's scale.
  bool Suits(const LogicalType& shredded) const;
  bool has_negative_zero() const { return has_negative_zero_; }

 private:
  enum class Kind : uint8_t { kObject, kArray, kPrimitive };

  void AddValue(const UnifiedVariantVectorData& variant, idx_t row, uint32_t index, int depth);
  void AddPrimitive(const Value& value);
  void Cover(const Value& value);
  // Null once there are too many to keep apart.
  VariantFacts* Member(std::string_view key);
  Kind CommonestKind() const;
  void AppendFields(const std::string& path, int64_t places, VariantFields& fields) const;

  std::string key_;
  int64_t objects_ = 0;
  int64_t arrays_ = 0;
  int64_t primitives_ = 0;
  int64_t further_elements_ = 0;  // Those after the first of each array.

  std::optional<LogicalType> type_;  // Of the first primitive.
  bool is_mixed_ = false;
  bool has_nan_ = false;
  bool has_negative_zero_ = false;  // Here or within.
  Value min_;
  Value max_;

  bool is_opaque_ = false;             // What lies within is too wide or too deep to follow.
  std::vector<VariantFacts> members_;  // In the order of their keys.
  std::vector<VariantFacts> element_;  // One at most.
};

}  // namespace lochan::engine
