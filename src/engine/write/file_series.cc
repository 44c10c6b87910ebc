#include "engine/write/file_series.h"

namespace lochan::engine {

void FileSeries::Add(RowBuffer group) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(group));
}

std::shared_ptr<ParquetOutput> FileSeries::FileFor(const RowFacts& facts) {
  // Precautions carry over from file to file, so that mixed rows cannot make a file of each group.
  Precautions needed = facts.precautions();
  if (newest_) needed.Add(newest_->precautions());
  if (!newest_ || needed != newest_->precautions() ||
      newest_->bytes_written() >= destination_.options.file_bytes) {
    newest_ = std::make_shared<ParquetOutput>(
        destination_, DataFilePath(NewUuid(destination_.files.environment())), columns_,
        std::move(needed));
  }
  return newest_;
}

void FileSeries::Work() {
  std::unique_lock lock(mutex_);
  while (!waiting_.empty()) {
    RowBuffer buffer = std::move(waiting_.front());
    waiting_.pop_front();
    auto file = FileFor(buffer.facts);
    const int64_t turn = turns_given_++;
    lock.unlock();
    auto group = file->Encode(*buffer.rows);
    buffer.rows.reset();
    lock.lock();
    encoded_.emplace(turn, Encoded{std::move(file), std::move(group), std::move(buffer.facts)});
    AppendInTurn(lock);
  }
}

void FileSeries::AppendInTurn(std::unique_lock<std::mutex>& lock) {
  for (; auto next = encoded_.extract(turn_); ++turn_) {
    lock.unlock();
    Encoded& encoded = next.mapped();
    if (encoded.file != appending_) CloseFile();
    appending_ = encoded.file;
    appending_->Append(*encoded.group);
    appended_facts_.Add(encoded.facts);
    lock.lock();
  }
}

void FileSeries::CloseFile() {
  if (!appending_) return;
  NewFile& file = closed_.emplace_back();
  file.stats = std::exchange(appended_facts_, {}).Stats(columns_);
  file.data = {std::exchange(appending_, nullptr)->Close(file.stats)};
}

std::vector<NewFile> FileSeries::Finish() {
  Work();
  CloseFile();
  return std::move(closed_);
}

}  // namespace lochan::engine
