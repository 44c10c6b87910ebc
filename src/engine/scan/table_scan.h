#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/predicate.h"
#include "engine/scan/open_file.h"

namespace lochan::engine {

ScanSpec MakeScanSpec(TableState state, vector<ColumnIndex> columns,
                      optional_ptr<const TableFilterSet> filters = nullptr);

// A condition that every row of the scan meets.
Predicate PredicateOf(const ScanSpec& spec);

// One reading of a table, cut into pieces that threads take in the table's order.
class TableScan {
 public:
  // A thread's place in the scan.
  struct Reader {
    std::unique_ptr<RowCursor> cursor;
    idx_t piece = 0;
  };

  // Reads `files`, which are some of the table's in their order, and all inlined rows.
  TableScan(ScanSpec spec, const FileEntries& files);

  // Resets `rows`, and fills it with at least one row. False once every piece is taken.
  bool Next(ClientContext& context, Reader& reader, DataChunk& rows);

  const ScanSpec& spec() const { return spec_; }
  idx_t piece_count() const { return pieces_.size(); }
  double progress() const;
  // The files that have been opened so far, in the table's order.
  std::vector<const FileEntry*> OpenedFiles();

 private:
  struct File {
    const FileEntry* entry = nullptr;
    idx_t index = 0;
    std::mutex mutex;  // Guards the rest.
    std::shared_ptr<const OpenFile> open;
    int64_t pieces_left = 0;
    bool was_opened = false;
  };

  // Some rows of either a file or an inlined batch.
  struct Piece {
    File* file = nullptr;
    const InlinedRows* batch = nullptr;
    int64_t first = 0;
    int64_t end = 0;
    int64_t inlined_before = 0;
  };

  std::unique_ptr<RowCursor> Open(ClientContext& context, const Piece& piece);

  ScanSpec spec_;
  std::deque<File> files_;
  std::vector<Piece> pieces_;
  std::atomic<idx_t> next_piece_ = 0;
};

}  // namespace lochan::engine
