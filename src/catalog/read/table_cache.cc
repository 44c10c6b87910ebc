#include "catalog/read/table_cache.h"

#include <algorithm>

#include "catalog/row_reader.h"
#include "core/partitioning.h"

namespace lochan {
namespace {

std::unique_lock<std::timed_mutex> LockPatiently(std::timed_mutex& mutex,
                                                 const Patience& patience) {
  WaitFor(patience, "another thread's read of the catalog",
          [&](auto slice) { return mutex.try_lock_for(slice); });
  return {mutex, std::adopt_lock};
}

// Roughly: a text is taken to be as long as that of its batch's first row.
int64_t EstimateBytes(const TableContents& contents) {
  size_t bytes = contents.files.size() * (sizeof(FileEntry) + 128);
  for (const auto& batch : contents.inlined) {
    size_t row_bytes = sizeof(InlinedRow);
    for (const Cell& cell : batch->rows.front().values) {
      row_bytes += sizeof(Cell) + (cell.bytes() != nullptr ? cell.bytes()->size() : 0);
    }
    bytes += row_bytes * batch->rows.size();
  }
  return static_cast<int64_t>(bytes);
}

FileId NextCommittedId(const FileEntries& files) {
  FileId below;
  for (const auto& entry : files) {
    if (!entry->data.id.IsProvisional()) below = std::max(below, entry->data.id.Next());
  }
  return below;
}

}  // namespace

std::shared_ptr<const TableContents> TableCache::Contents(ObjectId table, const Snapshot& snapshot,
                                                          const Patience& patience) {
  const auto slot = SlotOf(table);
  auto lock = LockPatiently(slot->mutex, patience);
  ContentsAt& newest = slot->newest;
  const SnapshotId known_latest = latest();
  if (newest.contents && newest.snapshot == snapshot && slot->checked_through >= known_latest)
    return newest.contents;
  if (newest.contents && newest.snapshot.id > snapshot.id) {
    lock.unlock();
    return LoadContents(pool_, table, snapshot, nullptr, patience);
  }
  const bool can_extend =
      newest.contents && (newest.snapshot.id < snapshot.id || newest.snapshot == snapshot);
  newest = {snapshot,
            LoadContents(pool_, table, snapshot, can_extend ? &newest : nullptr, patience)};
  slot->checked_through = std::max(known_latest, snapshot.id);
  Account(*slot);
  return newest.contents;
}

SnapshotId TableCache::latest() {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

void TableCache::NoteLatest(SnapshotId snapshot) {
  const std::scoped_lock lock(mutex_);
  latest_ = std::max(latest_, snapshot);
}

std::vector<ValueRange> TableCache::Ranges(const Table& table, FieldId field,
                                           const FileEntries& files, const Patience& patience) {
  const auto slot = SlotOf(table.id);
  const auto lock = LockPatiently(slot->mutex, patience);
  LoadRanges(*slot, table, {field}, NextCommittedId(files), patience);
  const ColumnRanges& known = slot->columns.at(field);
  std::vector<ValueRange> ranges;
  ranges.reserve(files.size());
  for (const auto& entry : files) {
    const auto found = known.by_file.find(entry->data.id);
    ranges.push_back(found == known.by_file.end() ? RangeOf(known.type, {}) : found->second);
  }
  return ranges;
}

void TableCache::Prune(const Table& table, const Predicate& predicate, FileEntries& files,
                       const Patience& patience) {
  std::erase_if(
      files, [&](const auto& entry) { return !PartitionMayMatch(predicate, table, entry->data); });
  const FileId below = NextCommittedId(files);
  if (below == FileId{}) return;
  const auto slot = SlotOf(table.id);
  const auto lock = LockPatiently(slot->mutex, patience);
  LoadRanges(*slot, table, predicate.Fields(), below, patience);

  FileId file;
  const RangeLookup lookup = [&](FieldId field) -> const ValueRange* {
    const auto& by_file = slot->columns.at(field).by_file;
    const auto found = by_file.find(file);
    return found == by_file.end() ? nullptr : &found->second;
  };
  std::erase_if(files, [&](const auto& entry) {
    file = entry->data.id;
    return !MayMatch(predicate, lookup);
  });
}

void TableCache::LoadRanges(Slot& slot, const Table& table, const std::set<FieldId>& fields,
                            FileId below, const Patience& patience) {
  Statements statements;
  std::vector<ColumnRanges*> stale;
  for (FieldId field : fields) {
    const Column* column = FindField(table.columns, field);
    Check(column != nullptr);
    ColumnRanges& ranges = slot.columns[field];
    if (ranges.type != column->type) ranges = {column->type, {}, {}};
    ranges.is_nested = std::ranges::count(table.columns, field, &Column::id) == 0;
    if (ranges.loaded_below >= below) continue;
    stale.push_back(&ranges);
    statements.push_back(
        {"SELECT data_file_id, value_count, null_count, min_value, max_value, contains_nan, "
         "extra_stats FROM @ducklake_file_column_stats WHERE table_id = ? AND column_id = ? AND "
         "data_file_id >= ? AND data_file_id < ?",
         {table.id, field, ranges.loaded_below, below}});
  }
  if (stale.empty()) return;
  const auto results = Session(pool_, Session::Mode::kRead, patience).Finish(std::move(statements));
  for (size_t i = 0; i < stale.size(); ++i) {
    for (const Cells& cells : results[i]) {
      RowReader row(cells, "ducklake_file_column_stats");
      const auto file = row.Get<FileId>();
      stale[i]->by_file[file] = RangeOf(
          stale[i]->type, {std::nullopt, row.MaybeInteger(), row.MaybeInteger(), row.MaybeText(),
                           row.MaybeText(), row.MaybeBool(), row.MaybeText()});
      // Writers differ on whether a field counts as NULL where its parent is.
      stale[i]->by_file[file].may_be_null |= stale[i]->is_nested;
    }
    stale[i]->loaded_below = below;
  }
  Account(slot);
}

std::shared_ptr<TableCache::Slot> TableCache::SlotOf(ObjectId table) {
  const std::scoped_lock lock(mutex_);
  auto& slot = slots_[table];
  if (!slot) slot = std::make_shared<Slot>();
  slot->last_use = ++uses_;
  return slot;
}

void TableCache::Account(Slot& slot) {
  int64_t bytes = slot.newest.contents ? EstimateBytes(*slot.newest.contents) : 0;
  for (const auto& [field, ranges] : slot.columns) {
    bytes += static_cast<int64_t>(ranges.by_file.size() * (sizeof(ValueRange) + 64));
  }
  const std::scoped_lock lock(mutex_);
  slot.bytes = bytes;
  int64_t total = 0;
  for (const auto& [id, other] : slots_) total += other->bytes;
  while (total > budget_bytes_) {
    const auto oldest = std::ranges::min_element(
        slots_, {}, [](const auto& entry) { return entry.second->last_use; });
    total -= oldest->second->bytes;
    slots_.erase(oldest);
  }
}

}  // namespace lochan
