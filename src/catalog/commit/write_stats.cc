#include "catalog/commit/write_stats.h"

#include "core/widening.h"

namespace lochan {

int64_t StatsEditor::TakeRowIds(int64_t count) {
  TableStats& stats = Provide();
  return std::exchange(stats.next_row_id, stats.next_row_id + count);
}

void StatsEditor::AddRows(int64_t count, const StatsByField& added) {
  TableStats& stats = Provide();
  const ColumnStats unknown;
  ForEachField(table_.columns, [&](const Column& field, const Column*) {
    if (field.type.IsNested()) return;
    const auto own = added.find(field.id);
    std::optional<TableColumnStats> before;
    if (auto known = stats.columns.extract(field.id)) before = std::move(known.mapped());
    // Without a row, older values may be anything.
    if (!before && stats.record_count > 0) return;
    if (auto widened = Widen(field.type, before, own == added.end() ? unknown : own->second))
      stats.columns.emplace(field.id, *std::move(widened));
  });
  stats.record_count += count;
}

void StatsEditor::ForgetOutgrownBounds(const Table& before) {
  if (!stats_) return;
  for (FieldId field : FieldsWithOutgrownBounds(before.columns, table_.columns))
    stats_->columns.erase(field);
}

void WriteStats(ObjectId id, const std::optional<TableStats>& before, const TableStats& after,
                Draft& draft) {
  if (before == after) return;
  if (before) {
    draft.Add(
        "UPDATE @ducklake_table_stats SET record_count = ?, next_row_id = ?, file_size_bytes = ? "
        "WHERE table_id = ?",
        {after.record_count, after.next_row_id, after.size_bytes, id});
    for (const auto& [field, stats] : before->columns) {
      if (after.columns.contains(field)) continue;
      draft.Add("DELETE FROM @ducklake_table_column_stats WHERE table_id = ? AND column_id = ?",
                {id, field});
    }
  } else {
    draft.Insert("@ducklake_table_stats",
                 {{id, after.record_count, after.next_row_id, after.size_bytes}});
  }
  Rows inserts;
  for (const auto& [field, stats] : after.columns) {
    if (!before || !before->columns.contains(field)) {
      inserts.push_back(
          {id, field, stats.contains_null, stats.contains_nan, stats.min, stats.max, stats.extra});
    } else if (before->columns.at(field) != stats) {
      draft.Add(
          "UPDATE @ducklake_table_column_stats SET contains_null = ?, contains_nan = ?, "
          "min_value = ?, max_value = ?, extra_stats = ? WHERE table_id = ? AND column_id = ?",
          {stats.contains_null, stats.contains_nan, stats.min, stats.max, stats.extra, id, field});
    }
  }
  draft.Insert("@ducklake_table_column_stats", std::move(inserts));
}

}  // namespace lochan
