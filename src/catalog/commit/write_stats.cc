#include "catalog/commit/write_stats.h"

#include "core/widening.h"

namespace lochan {

int64_t StatsWriter::TakeRowIds(int64_t count) {
  changed_ = true;
  return std::exchange(after_.next_row_id, after_.next_row_id + count);
}

void StatsWriter::AddRows(int64_t count, const StatsByField& stats) {
  ForEachField(table_.columns, [&](const Column& field, const Column*) {
    if (field.type.IsNested()) return;
    const auto added = stats.find(field.id);
    std::optional<TableColumnStats> before;
    if (auto known = after_.columns.extract(field.id)) before = std::move(known.mapped());
    // Without a row, older values may be anything.
    if (!before && after_.record_count > 0) return;
    if (auto widened =
            Widen(field.type, before, added == stats.end() ? ColumnStats() : added->second)) {
      after_.columns.emplace(field.id, *std::move(widened));
    }
  });
  after_.record_count += count;
  changed_ = true;
}

void StatsWriter::ForgetOutgrownBounds(const Table& before) {
  for (FieldId field : FieldsWithOutgrownBounds(before.columns, table_.columns))
    changed_ |= after_.columns.erase(field) > 0;
}

void StatsWriter::AddBytes(int64_t bytes) {
  after_.size_bytes += bytes;
  changed_ = true;
}

void StatsWriter::Write(ObjectId id, Draft& draft) const {
  if (!changed_) return;
  if (before_) {
    draft.Add(
        "UPDATE @ducklake_table_stats SET record_count = ?, next_row_id = ?, file_size_bytes = ? "
        "WHERE table_id = ?",
        {after_.record_count, after_.next_row_id, after_.size_bytes, id});
  } else {
    draft.Insert("@ducklake_table_stats",
                 {{id, after_.record_count, after_.next_row_id, after_.size_bytes}});
  }
  if (before_) {
    for (const auto& [field, stats] : before_->columns) {
      if (after_.columns.contains(field)) continue;
      draft.Add("DELETE FROM @ducklake_table_column_stats WHERE table_id = ? AND column_id = ?",
                {id, field});
    }
  }
  Rows inserts;
  for (const auto& [field, stats] : after_.columns) {
    if (!before_ || !before_->columns.contains(field)) {
      inserts.push_back(
          {id, field, stats.contains_null, stats.contains_nan, stats.min, stats.max, stats.extra});
    } else if (before_->columns.at(field) != stats) {
      draft.Add(
          "UPDATE @ducklake_table_column_stats SET contains_null = ?, contains_nan = ?, min_value "
          "= ?, "
          "max_value = ?, extra_stats = ? WHERE table_id = ? AND column_id = ?",
          {stats.contains_null, stats.contains_nan, stats.min, stats.max, stats.extra, id, field});
    }
  }
  draft.Insert("@ducklake_table_column_stats", std::move(inserts));
}

}  // namespace lochan
