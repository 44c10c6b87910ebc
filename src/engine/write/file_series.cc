#include "engine/write/file_series.h"

namespace lochan::engine {

bool IsFullGroup(const RowBuffer& buffer, const WriteOptions& options) {
  return buffer.rows && (buffer.count() >= options.row_group_rows ||
                         buffer.rows->SizeInBytes() >= options.row_group_bytes);
}

size_t FileSeries::waiting() {
  const std::scoped_lock lock(mutex_);
  return waiting_.size();
}

void FileSeries::Add(RowBuffer group) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(group));
}

std::shared_ptr<ParquetOutput> FileSeries::FileFor(const RowBuffer& group) {
  // Precautions carry over from file to file, so that mixed rows cannot make a file of each group.
  Precautions needed = group.facts.precautions();
  if (newest_) needed.Add(newest_->precautions());
  if (!newest_ || group.partition != newest_partition_ || needed != newest_->precautions() ||
      !newest_->Suits(group.facts) || newest_->bytes_written() >= destination_.options.file_bytes) {
    StoredPath path = DataFilePath(NewUuid(destination_.files.environment()));
    path.text.insert(0, group.partition.folder);
    newest_partition_ = group.partition;
    newest_ = std::make_shared<ParquetOutput>(destination_, std::move(path), columns_,
                                              std::move(needed), group.facts);
  }
  return newest_;
}

void FileSeries::Work() {
  std::unique_lock lock(mutex_);
  while (!waiting_.empty()) {
    RowBuffer buffer = std::move(waiting_.front());
    waiting_.pop_front();
    auto file = FileFor(buffer);
    const int64_t turn = turns_given_++;
    lock.unlock();
    auto group = file->Encode(*buffer.rows);
    buffer.rows.reset();
    lock.lock();
    encoded_.emplace(turn, Encoded{std::move(file), std::move(group), std::move(buffer.facts),
                                   std::move(buffer.partition)});
    AppendInTurn(lock);
  }
}

void FileSeries::AppendInTurn(std::unique_lock<std::mutex>& lock) {
  for (; auto next = encoded_.extract(turn_); ++turn_) {
    lock.unlock();
    Encoded& encoded = next.mapped();
    if (encoded.file != appending_) CloseFile();
    appending_ = encoded.file;
    appended_partition_ = std::move(encoded.partition);
    appending_->Append(*encoded.group);
    appended_facts_.Add(encoded.facts);
    lock.lock();
  }
}

void FileSeries::CloseFile() {
  if (!appending_) return;
  NewFile& file = closed_.emplace_back();
  const RowFacts facts = std::exchange(appended_facts_, {});
  file.stats = facts.Stats(columns_);
  file.data = {std::exchange(appending_, nullptr)->Close(file.stats)};
  file.data.partition_id = appended_partition_.id;
  file.data.partition_values = appended_partition_.values;
  if (const auto row_ids = facts.Extremes(kRowIdField)) file.data.row_id_start = row_ids->first;
  if (const auto snapshots = facts.Extremes(kSnapshotIdField)) {
    file.data.begin_snapshot = SnapshotId{snapshots->first};
    file.data.partial_max = SnapshotId{snapshots->second};
  }
}

std::vector<NewFile> FileSeries::Finish() {
  Work();
  CloseFile();
  return std::move(closed_);
}

}  // namespace lochan::engine
