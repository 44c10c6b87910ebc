#include "catalog/summaries/column.h"

#include <algorithm>

#include "catalog/row_reader.h"
#include "core/partitioning.h"

namespace lochan {

PruningColumn::PruningColumn(const Table& of, FieldId field) : table(of.id), id(field) {
  if (const Column* column = FindField(of.columns, field)) {
    type = column->type;
    is_nested = std::ranges::count(of.columns, field, &Column::id) == 0;
    return;
  }
  Check(field.value < 0 && of.partitioning.has_value());
  partitioning = of.partitioning.value_or(Partitioning()).id;
}

std::string PruningColumn::Kind() const {
  return partitioning ? std::format("partitioning {}", partitioning->value) : ToString(type);
}

Statement PruningColumn::SelectRanges(FileId first, FileId end) const {
  if (partitioning) {
    return {
        "SELECT data_file_id, partition_value FROM @ducklake_file_partition_value v WHERE "
        "table_id = ? AND partition_key_index = ? AND data_file_id >= ? AND data_file_id < ? AND "
        "EXISTS (SELECT 1 FROM @ducklake_data_file f WHERE f.data_file_id = v.data_file_id AND "
        "f.partition_id = ?)",
        {table, PartitionKeyIndex(id), first, end, *partitioning}};
  }
  return {
      "SELECT data_file_id, value_count, null_count, min_value, max_value, contains_nan, "
      "extra_stats FROM @ducklake_file_column_stats WHERE table_id = ? AND column_id = ? AND "
      "data_file_id >= ? AND data_file_id < ?",
      {table, id, first, end}};
}

std::vector<FileRange> PruningColumn::ReadRanges(const Rows& rows) const {
  std::vector<FileRange> ranges;
  ranges.reserve(rows.size());
  for (const Cells& cells : rows) {
    RowReader row(cells,
                  partitioning ? "ducklake_file_partition_value" : "ducklake_file_column_stats");
    const auto file = row.Get<FileId>();
    ValueRange range =
        partitioning
            ? RangeOfPartitionValue(row.MaybeText())
            : RangeOf(type, {std::nullopt, row.MaybeInteger(), row.MaybeInteger(), row.MaybeText(),
                             row.MaybeText(), row.MaybeBool(), row.MaybeText()});
    // Writers differ on whether a field counts as NULL where its parent is.
    range.may_be_null |= is_nested;
    ranges.emplace_back(file, std::move(range));
  }
  return ranges;
}

}  // namespace lochan
