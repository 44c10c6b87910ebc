#include "engine/adopt/footer_stats.h"

#include "core/scalar.h"
#include "engine/types/logical_type.h"
#include "engine/types/row_facts.h"
#include "parquet_statistics.hpp"

namespace lochan::engine {
namespace {

// The footer's older pair of bounds was found by signed comparison, whatever the type.
bool OrdersAsSigned(const ParquetColumnSchema& stored) {
  using Physical = duckdb_parquet::Type;
  return !stored.type.IsUnsigned() &&
         (stored.parquet_type == Physical::INT32 || stored.parquet_type == Physical::INT64);
}

std::optional<std::string> BoundText(const Column& leaf, const ParquetColumnSchema& stored,
                                     const std::string& bytes) {
  if (stored.type.id() == LogicalTypeId::BLOB) return StatsText(Value::BLOB_RAW(bytes));
  // A writer may have cut it in the middle of a character.
  if (stored.type.id() == LogicalTypeId::VARCHAR)
    return Value::StringIsValid(bytes) ? std::optional(bytes) : std::nullopt;
  try {
    return StatsText(ParquetStatisticsUtils::ConvertValue(stored.type, stored, bytes)
                         .DefaultCastAs(ToLogicalType(leaf)));
  } catch (const Exception&) {
    return std::nullopt;
  }
}

void ReadFooterBounds(const Column& leaf, const ParquetColumnSchema& stored,
                      const duckdb_parquet::Statistics& footer, ColumnStats& stats) {
  // INT96 has no order. Rounded values would outgrow their bounds if the column were widened.
  const bool is_rounded =
      !HoldsExactly(leaf.type, stored.type) && leaf.type.id != TypeId::kTimestampNs;
  if (is_rounded || stored.parquet_type == duckdb_parquet::Type::INT96) return;
  if (footer.__isset.min_value && footer.__isset.max_value) {
    stats.min = BoundText(leaf, stored, footer.min_value);
    stats.max = BoundText(leaf, stored, footer.max_value);
  } else if (footer.__isset.min && footer.__isset.max && OrdersAsSigned(stored)) {
    stats.min = BoundText(leaf, stored, footer.min);
    stats.max = BoundText(leaf, stored, footer.max);
  }
  MakeStorable(leaf.type, stats);
  const auto low = stats.min ? ParseScalar(leaf.type, *stats.min) : std::nullopt;
  const auto high = stats.max ? ParseScalar(leaf.type, *stats.max) : std::nullopt;
  if (low && high && std::is_gt(Compare(*low, *high))) stats.min = stats.max = std::nullopt;
}

ColumnStats StatsOfGroup(const Column& leaf, bool is_top, const ParquetColumnSchema& stored,
                         const duckdb_parquet::RowGroup& group) {
  const auto& chunk = group.columns.at(stored.column_index).meta_data;
  ColumnStats stats{.size_bytes = chunk.total_compressed_size};
  const duckdb_parquet::Statistics& footer = chunk.statistics;
  // Writers differ in how they count a nested field under a NULL or an empty list.
  if (is_top && stored.max_define == 0) stats.null_count = 0;
  if (is_top && footer.__isset.null_count && footer.null_count >= 0 &&
      footer.null_count <= group.num_rows)
    stats.null_count = footer.null_count;
  if (stats.null_count) stats.value_count = group.num_rows - *stats.null_count;
  ReadFooterBounds(leaf, stored, footer, stats);
  return stats;
}

}  // namespace

StatsByField FooterStats(const Table& table, const ParquetReader& reader,
                         const ColumnMatch& match) {
  StatsByField all;
  ForEachField(table.columns, [&](const Column& field, const Column* parent) {
    if (field.type.IsNested() || HasExtraStats(field.type)) return;
    if (const auto constant = match.constants.find(field.id); constant != match.constants.end()) {
      const Value& value = constant->second;
      const auto rows = static_cast<int64_t>(reader.NumRows());
      ColumnStats& stats = all[field.id] = {.size_bytes = 0,
                                            .value_count = value.IsNull() ? 0 : rows,
                                            .null_count = value.IsNull() ? rows : 0,
                                            .min = StatsText(value),
                                            .max = StatsText(value)};
      MakeStorable(field.type, stats);
    }
    const auto stored = match.stored_leaves.find(field.id);
    if (stored == match.stored_leaves.end()) return;
    for (const auto& group : reader.GetFileMetadata()->row_groups) {
      if (group.num_rows == 0) continue;
      const ColumnStats added = StatsOfGroup(field, parent == nullptr, *stored->second, group);
      const auto [known, is_first] = all.emplace(field.id, added);
      if (!is_first) known->second = Union(field.type, known->second, added);
    }
  });
  return all;
}

}  // namespace lochan::engine
