#include "catalog/read/file_facts.h"

#include "catalog/row_reader.h"
#include "core/text.h"

namespace lochan {
namespace {

// The first and last ids of stretches that have few other files in them.
std::vector<std::pair<FileId, FileId>> StretchesOf(const std::set<FileId>& files) {
  constexpr size_t kMostStretches = 64;
  for (int64_t widest_gap = 16;; widest_gap *= 4) {
    std::vector<std::pair<FileId, FileId>> stretches;
    for (const FileId file : files) {
      if (stretches.empty() || file.value - stretches.back().second.value > widest_gap)
        stretches.emplace_back(file, file);
      stretches.back().second = file;
    }
    if (stretches.size() <= kMostStretches) return stretches;
  }
}

}  // namespace

std::map<FileId, RecordedFacts> LoadFileFacts(ConnectionPool& pool, ObjectId table,
                                              const std::set<FileId>& files,
                                              const std::set<FieldId>& leaves,
                                              const Patience& patience) {
  std::map<FileId, RecordedFacts> facts;
  if (files.empty() || leaves.empty()) return facts;
  std::vector<std::string> columns;
  columns.reserve(leaves.size());
  for (const FieldId leaf : leaves) columns.push_back(std::to_string(leaf.value));
  Statements statements;
  for (const auto& [first, last] : StretchesOf(files)) {
    // The index has the column before the file.
    statements.push_back(
        {std::format("SELECT data_file_id, column_id, column_size_bytes, value_count, null_count, "
                     "min_value, max_value, contains_nan FROM @ducklake_file_column_stats WHERE "
                     "table_id = ? AND column_id IN ({}) AND data_file_id BETWEEN ? AND ?",
                     Join(columns, ",")),
         {table, first, last}});
    statements.push_back(
        {"SELECT data_file_id, partition_value FROM @ducklake_file_partition_value WHERE table_id "
         "= ? AND data_file_id BETWEEN ? AND ? ORDER BY data_file_id, partition_key_index",
         {table, first, last}});
  }
  const auto results = Session(pool, Session::Mode::kRead, patience).Finish(std::move(statements));
  for (size_t place = 0; const Rows& rows : results) {
    const bool is_of_stats = place++ % 2 == 0;
    for (const Cells& cells : rows) {
      RowReader row(cells,
                    is_of_stats ? "ducklake_file_column_stats" : "ducklake_file_partition_value");
      const auto file = row.Get<FileId>();
      if (!files.contains(file)) continue;
      if (!is_of_stats) {
        facts[file].partition_values.push_back(row.MaybeText());
        continue;
      }
      ColumnStats& stats = facts[file].stats[row.Get<FieldId>()];
      stats = {row.MaybeInteger(), row.MaybeInteger(), row.MaybeInteger(),
               row.MaybeText(),    row.MaybeText(),    row.MaybeBool()};
    }
  }
  return facts;
}

}  // namespace lochan
