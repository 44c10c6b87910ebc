#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/predicate.h"
#include "engine/scan/open_file.h"
#include "engine/scan/tenant_fence.h"

namespace lochan::engine {

ScanSpec MakeScanSpec(TableState state, vector<ColumnIndex> columns,
                      optional_ptr<const TableFilterSet> filters = nullptr);

// The table's own columns, and then those virtual ones.
vector<ColumnIndex> AllColumns(const Table& table, const std::vector<column_t>& extra);

// Reads all that the scan's state holds, in order, on this thread.
void ReadAll(ClientContext& context, ScanSpec spec, const std::function<void(DataChunk&)>& take);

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

  // Reads `files`, which are some of the table's, and all inlined rows. `is_wanted` may drop a file
  // at the last moment, by its place in `files`.
  TableScan(ScanSpec spec, const FileEntries& files, std::function<bool(size_t)> is_wanted = {},
            const GroupsByFile& groups = {});

  // It then gives only the rows within that. Call it before Next().
  void Limit(const Reach& reach);
  // Rows that lie outside the lake. Call it before Next().
  void Append(std::vector<CursorMaker> others);

  // Resets `rows`, and fills it with at least one row. False once every piece is taken.
  bool Next(ClientContext& context, Reader& reader, DataChunk& rows);
  // Reads all the rest, in order, on this thread.
  void ForEach(ClientContext& context, const std::function<void(DataChunk&)>& take);

  const ScanSpec& spec() const { return spec_; }
  idx_t piece_count() const { return pieces_.size(); }
  double progress() const;
  size_t opened_count() const { return opened_count_; }
  // The files that have been opened so far.
  std::vector<const FileEntry*> OpenedFiles();

 private:
  struct File {
    const FileEntry* entry = nullptr;
    size_t place = 0;  // Among the files to read.
    idx_t index = 0;   // Among all of the table's.
    std::mutex mutex;  // Guards the rest.
    std::shared_ptr<const OpenFile> open;
    int64_t pieces_left = 0;
    bool was_opened = false;
  };

  // Some rows of a file, of an inlined batch, or from outside the lake.
  struct Piece {
    File* file = nullptr;
    const InlinedRows* batch = nullptr;
    int64_t first = 0;
    int64_t end = 0;
    int64_t inlined_before = 0;
    const CursorMaker* other = nullptr;
  };

  // Null for a piece that is no longer wanted.
  std::unique_ptr<RowCursor> Open(ClientContext& context, const Piece& piece, const ScanSpec& spec);

  ScanSpec spec_;
  std::optional<TenantFence> fence_;
  std::function<bool(size_t)> is_wanted_;
  std::deque<File> files_;
  std::deque<CursorMaker> others_;
  std::vector<Piece> pieces_;
  std::atomic<idx_t> next_piece_ = 0;
  std::atomic<size_t> opened_count_ = 0;
};

}  // namespace lochan::engine
