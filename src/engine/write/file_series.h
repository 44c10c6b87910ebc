#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/pending.h"
#include "engine/files/parquet_output.h"
#include "engine/write/group_writer.h"

namespace lochan::engine {

bool IsFullGroup(const RowBuffer& buffer, const WriteOptions& options);

// Writes row groups to data files in the order in which they were added, and starts another file
// when one is full or the partition changes. Every thread that calls Work() helps to encode them.
class FileSeries final : public GroupWriter {
 public:
  // Both arguments must outlive it.
  FileSeries(const Destination& destination, const Columns& columns)
      : destination_(destination), columns_(columns) {}

  void Add(RowBuffer group) override;
  void Work() override;
  std::vector<NewFile> Finish() override;

  size_t waiting();

 private:
  struct Encoded {
    std::shared_ptr<ParquetOutput> file;
    std::unique_ptr<PreparedRowGroup> group;
    RowFacts facts;
    Partition partition;
  };

  std::shared_ptr<ParquetOutput> FileFor(const RowBuffer& group);
  void AppendInTurn(std::unique_lock<std::mutex>& lock);
  void CloseFile();

  const Destination& destination_;
  const Columns& columns_;

  std::mutex mutex_;
  std::deque<RowBuffer> waiting_;
  std::shared_ptr<ParquetOutput> newest_;
  Partition newest_partition_;
  std::map<int64_t, Encoded> encoded_;  // By turn.
  int64_t turns_given_ = 0;
  int64_t turn_ = 0;

  // Only for the thread whose turn it is.
  std::shared_ptr<ParquetOutput> appending_;
  RowFacts appended_facts_;
  Partition appended_partition_;
  std::vector<NewFile> closed_;
};

}  // namespace lochan::engine
