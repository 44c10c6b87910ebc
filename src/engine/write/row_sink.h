#pragma once

#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/attach/transaction.h"
#include "engine/write/file_series.h"

namespace lochan::engine {

// Where rows lie in the order of a statement's input. Unordered input is all in batch zero.
struct BatchPlace {
  idx_t batch = 0;
  idx_t oldest_open = 0;  // No thread will bring rows of an earlier batch.
};

// Takes rows from many threads, puts them back in order, and stores them: in the catalog if they
// are few, and else in data files.
class RowSink {
 public:
  struct Inlining {
    int64_t limit = 0;
    bool sorts = false;  // By the placement's sort keys.
  };

  // One thread's rows, until there are enough to hand over.
  struct Feed {
    RowBuffer buffer;
    ColumnDataAppendState append_state;
    idx_t batch = 0;
    FileSeries* own_files = nullptr;
  };

  struct Stored {
    std::vector<NewFile> files;
    std::optional<InlinedRows> inlined;
    StatsByField inlined_stats;
  };

  // `columns` may end with reserved ones. Rows without a row id are new, and files of rows with a
  // snapshot id are backdated.
  RowSink(LakeTransaction& transaction, Destination destination, Columns columns,
          Placement placement, Inlining inlining);

  void Append(Feed& feed, DataChunk& rows, BatchPlace place);
  // A thread calls it at the end of each batch, and after its last rows.
  void HandOver(Feed& feed, BatchPlace place);
  // In place of those two, if there are no other rows. Few are inlined without being buffered.
  void AppendAll(DataChunk& rows);
  // Call it once every feed is handed over.
  Stored Finish();

 private:
  void WriteOwnGroup(Feed& feed);
  void Release(idx_t through_batch);
  void AddToGroup(RowBuffer piece);
  void EndGroup();
  using ChunkVisitor = std::function<void(DataChunk&)>;
  // `visit` shows it `count` rows. Empty if a value would not survive.
  std::optional<InlinedRows> Encode(idx_t count,
                                    const std::function<void(const ChunkVisitor&)>& visit) const;
  std::optional<Stored> TryToInline();

  LakeTransaction& transaction_;
  Destination destination_;
  Columns columns_;
  vector<LogicalType> types_;
  Placement placement_;
  Inlining inlining_;
  std::unique_ptr<GroupWriter> files_;

  std::mutex mutex_;
  std::multimap<idx_t, RowBuffer> early_;  // By batch.
  RowBuffer group_;
  int64_t released_rows_ = 0;
  std::list<FileSeries> thread_files_;
  std::optional<Stored> stored_;  // By AppendAll().
};

// Makes what a sink has stored a part of the transaction.
void AddStored(LakeTransaction& transaction, RowSink::Stored stored, TableChanges& changes);

}  // namespace lochan::engine
