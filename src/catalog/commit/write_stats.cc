#include "catalog/commit/write_stats.h"
#include "core/predicate.h"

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
    if (const auto known = after_.columns.find(field.id); known != after_.columns.end()) {
      before = known->second;
    } else if (after_.record_count > 0) {
      before = TableColumnStats{true, {}, {}, {}, {}};  // Older rows may hold anything.
    }
    after_.columns[field.id] =
        Widen(field.type, before, added == stats.end() ? ColumnStats() : added->second);
  });
  after_.record_count += count;
  changed_ = true;
}

void StatsWriter::LoosenWidenedBounds(const Table& before) {
  for (auto& [id, stats] : after_.columns) {
    const Column* old = FindField(before.columns, id);
    const Column* now = FindField(table_.columns, id);
    if (old == nullptr || now == nullptr || old->type == now->type ||
        now->type.id != TypeId::kFloat64)
      continue;
    const ValueRange range = RangeOf(now->type, {.min = stats.min, .max = stats.max});
    if (range.min) stats.min = std::format("{}", std::get<double>(*range.min));
    if (range.max) stats.max = std::format("{}", std::get<double>(*range.max));
    changed_ = true;
  }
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
