#include "plain_transaction.h"

#include "core/samples.h"

namespace lochan {
namespace {

StatsByField StatsOfNumbers(const Numbers& numbers) {
  return {{kNumberField,
           {.value_count = std::ssize(numbers),
            .null_count = 0,
            .min = std::to_string(*numbers.begin()),
            .max = std::to_string(*numbers.rbegin())}}};
}

int64_t NumberOf(const InlinedRow& row) { return *row.values.at(0).integer(); }

}  // namespace

PlainTransaction::PlainTransaction(Lake& lake, MemoryFiles& files, std::optional<SnapshotId> at)
    : lake_(lake), files_(files) {
  pending_.snapshot = at ? lake.GetSnapshot(*at, {}) : lake.ReadPresent({}).snapshot;
  pending_.base = pending_.definitions = lake.GetDefinitions(pending_.snapshot, {});
}

PlainTransaction& PlainTransaction::Edit(const std::function<void(Definitions&)>& edit) {
  auto edited = std::make_shared<Definitions>(*pending_.definitions);
  edit(*edited);
  pending_.definitions = std::move(edited);
  return *this;
}

PlainTransaction& PlainTransaction::Rename(std::string name) {
  Table renamed = table();
  renamed.name = std::move(name);
  return Put(renamed);
}

PlainTransaction& PlainTransaction::AddFile(const Numbers& numbers) {
  std::vector<MemoryFiles::Row> rows;
  for (int64_t number : numbers) rows.push_back({.value = number});
  changes().AddFile({.data = {files_.Put(rows)}, .stats = StatsOfNumbers(numbers)},
                    {next_file_id_++});
  return *this;
}

PlainTransaction& PlainTransaction::Inline(const Numbers& numbers) {
  InlinedRows batch{.columns = std::make_shared<const Columns>(table().columns)};
  for (int64_t number : numbers)
    batch.rows.push_back({.row_id = kFirstProvisionalId, .values = {number}});
  changes().AddInlined(std::move(batch), StatsOfNumbers(numbers));
  return *this;
}

PlainTransaction& PlainTransaction::Delete(const Numbers& numbers) {
  for (int64_t number : numbers) changes().searches.push_back(NumberIs(number));
  const auto committed = Committed();
  const TableContents seen = Overlay(*committed, changes());
  for (const auto& entry : seen.files) {
    for (const auto& [position, number] : LiveRows(*entry)) {
      if (numbers.contains(number)) changes().deleted_positions[entry->data.id].Add({position});
    }
  }
  for (const auto& batch : seen.inlined) {
    for (const InlinedRow& row : batch->rows) {
      if (numbers.contains(NumberOf(row)))
        changes().DeleteInlined(RowSetOf({row.row_id}), *committed);
    }
  }
  return *this;
}

PlainTransaction& PlainTransaction::Flush() {
  const InlinedHistory history =
      LoadInlinedHistory(lake_.pool(), kFirstTable, pending_.snapshot.id, {});
  for (const auto& batch : history.rows) {
    std::vector<MemoryFiles::Row> rows;
    std::vector<Deletion> deletions;
    for (const InlinedRow& row : batch->rows) {
      if (row.end_snapshot) deletions.push_back({std::ssize(rows), *row.end_snapshot});
      rows.push_back({NumberOf(row), row.begin_snapshot});
    }
    changes().AddFile({.data = {files_.Put(rows)}}, {next_file_id_++});
    if (!deletions.empty()) Fold(changes().new_files.back().data, deletions, {});
  }
  for (const auto& file : history.files) Fold(file.data, file.inlined, file.delete_files);
  changes().flushed_tables = history.tables;
  return *this;
}

void PlainTransaction::Fold(const DataFile& data, std::vector<Deletion> deletions,
                            const std::vector<DeleteFile>& replaces) {
  for (const DeleteFile& old : replaces)
    std::ranges::copy(files_.Read(table(), old), std::back_inserter(deletions));
  Normalize(deletions);
  DeleteFile file = files_.Write(table(), data, deletions, /*dated=*/true);
  file.id = {next_file_id_++};
  file.end_snapshot = data.end_snapshot;
  changes().folded[data.id] = {.file = file, .replaces = replaces};
}

Numbers PlainTransaction::Read() {
  const TableContents seen = Overlay(*Committed(), changes());
  Numbers numbers;
  for (const auto& entry : seen.files) {
    for (const auto& [position, number] : LiveRows(*entry)) numbers.insert(number);
  }
  for (const auto& batch : seen.inlined) {
    for (const InlinedRow& row : batch->rows) numbers.insert(NumberOf(row));
  }
  return numbers;
}

std::optional<Snapshot> PlainTransaction::Commit() {
  return lochan::Commit(lake_, pending_, files_,
                        {.inline_limit = [](const Table&) { return kInlineLimit; }});
}

std::shared_ptr<const TableContents> PlainTransaction::Committed() {
  return lake_.tables().Contents(table(), pending_.snapshot, {});
}

std::map<int64_t, int64_t> PlainTransaction::LiveRows(const FileEntry& entry) {
  std::map<int64_t, int64_t> live;
  for (int64_t position = 0; const MemoryFiles::Row& row : files_.Get(entry.data)) {
    if (row.snapshot <= pending_.snapshot.id) live[position] = row.value;
    ++position;
  }
  if (entry.delete_file) {
    for (const Deletion& row : files_.Read(table(), *entry.delete_file)) {
      if (row.snapshot <= pending_.snapshot.id) live.erase(row.position);
    }
  }
  for (const Deletion& row : entry.inlined_deletions) live.erase(row.position);
  const auto& own = changes().deleted_positions;
  if (const auto found = own.find(entry.data.id); found != own.end()) {
    for (int64_t position : found->second.sorted()) live.erase(position);
  }
  return live;
}

}  // namespace lochan
