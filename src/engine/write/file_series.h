#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/pending.h"
#include "engine/files/parquet_output.h"

namespace lochan::engine {

// Rows in memory that DuckDB may spill, with what is known of them.
struct RowBuffer {
  unique_ptr<ColumnDataCollection> rows;
  RowFacts facts;

  idx_t count() const { return rows ? rows->Count() : 0; }
};

// Writes row groups to data files in the order in which they were added, and starts another file
// when one is full. Every thread that calls Work() helps to encode them.
class FileSeries {
 public:
  // Both arguments must outlive it.
  FileSeries(const Destination& destination, const Columns& columns)
      : destination_(destination), columns_(columns) {}

  void Add(RowBuffer group);
  // Returns when no group is waiting, though others may still be writing some.
  void Work();
  // Call it once no other thread is at work. The files are durable.
  std::vector<NewFile> Finish();

 private:
  struct Encoded {
    std::shared_ptr<ParquetOutput> file;
    std::unique_ptr<PreparedRowGroup> group;
    RowFacts facts;
  };

  std::shared_ptr<ParquetOutput> FileFor(const RowFacts& facts);
  void AppendInTurn(std::unique_lock<std::mutex>& lock);
  void CloseFile();

  const Destination& destination_;
  const Columns& columns_;

  std::mutex mutex_;
  std::deque<RowBuffer> waiting_;
  std::shared_ptr<ParquetOutput> newest_;
  std::map<int64_t, Encoded> encoded_;  // By turn.
  int64_t turns_given_ = 0;
  int64_t turn_ = 0;

  // Only for the thread whose turn it is.
  std::shared_ptr<ParquetOutput> appending_;
  RowFacts appended_facts_;
  std::vector<NewFile> closed_;
};

}  // namespace lochan::engine
