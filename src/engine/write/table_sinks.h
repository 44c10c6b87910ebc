#pragma once

#include <memory>

#include "engine/write/row_sink.h"

namespace lochan::engine {

// Where a statement's rows go. Those that had an id at an earlier commit keep it, and the others
// get theirs at the next.
class TableSinks {
 public:
  // One thread's part.
  struct Feeds {
    RowSink::Feed fresh;
    RowSink::Feed kept;
    BatchPlace place;
  };

  TableSinks(LakeTransaction& transaction, std::shared_ptr<const Table> table, int64_t inline_limit,
             bool takes_row_ids);

  void Append(Feeds& feeds, DataChunk& rows) { fresh_->Append(feeds.fresh, rows, feeds.place); }
  // If there are no other rows.
  void AppendAll(DataChunk& rows) { fresh_->AppendAll(rows); }
  // `row_ids` is flat. It leaves `rows` sliced.
  void Append(Feeds& feeds, DataChunk& rows, Vector& row_ids);
  void HandOver(Feeds& feeds);

  // Writes what is left. Then, and only then, AddTo() may be called.
  void Finish();
  void AddTo(TableChanges& changes);

 private:
  LakeTransaction& transaction_;
  std::unique_ptr<RowSink> fresh_;
  std::unique_ptr<RowSink> kept_;
  std::vector<RowSink::Stored> stored_;
};

}  // namespace lochan::engine
