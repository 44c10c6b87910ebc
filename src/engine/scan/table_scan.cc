#include "engine/scan/table_scan.h"

#include "engine/scan/file_cursor.h"
#include "engine/scan/filters.h"
#include "engine/scan/inlined_cursor.h"
#include "engine/scan/virtual_columns.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

// The catalog does not know a file's row groups, so we cut at their usual size.
constexpr int64_t kPieceRows = DEFAULT_ROW_GROUP_SIZE;

std::vector<RowRange> PiecesOfFile(const DataFile& file,
                                   const std::optional<std::vector<RowRange>>& groups) {
  std::vector<RowRange> pieces;
  if (!groups) {
    if (file.record_count < 0) return {{0, INT64_MAX}};  // Its table does not know it.
    for (int64_t first = 0; first < file.record_count; first += kPieceRows)
      pieces.push_back({first, first + kPieceRows});
    return pieces;
  }
  for (const RowRange& group : *groups) {
    if (pieces.empty() || pieces.back().end != group.first ||
        group.end - pieces.back().first > kPieceRows)
      pieces.push_back(group);
    pieces.back().end = group.end;
  }
  return pieces;
}

}  // namespace

ScanSpec MakeScanSpec(TableState state, vector<ColumnIndex> columns,
                      optional_ptr<const TableFilterSet> filters) {
  ScanSpec spec{std::move(state), std::move(columns), {}, filters};
  for (idx_t i = 0; i < spec.columns.size(); ++i) {
    const Column* column = spec.TableColumn(i);
    spec.types.push_back(column != nullptr
                             ? ToLogicalType(*column)
                             : VirtualColumns().at(spec.columns[i].GetPrimaryIndex()).type);
  }
  return spec;
}

vector<ColumnIndex> AllColumns(const Table& table, const std::vector<column_t>& extra) {
  vector<ColumnIndex> columns;
  for (size_t i = 0; i < table.columns.size(); ++i) columns.emplace_back(i);
  for (column_t column : extra) columns.emplace_back(column);
  return columns;
}

void ReadAll(ClientContext& context, ScanSpec spec, const std::function<void(DataChunk&)>& take) {
  const FileEntries files = spec.state.contents.files;
  TableScan(std::move(spec), files).ForEach(context, take);
}

Predicate PredicateOf(const ScanSpec& spec) {
  std::vector<Predicate> conditions;
  for (idx_t i = 0; i < spec.columns.size(); ++i) {
    const Column* column = spec.TableColumn(i);
    const TableFilter* filter = spec.FilterOn(i);
    if (column != nullptr && filter != nullptr) conditions.push_back(ToPredicate(*filter, *column));
  }
  return Predicate::All(std::move(conditions));
}

TableScan::TableScan(ScanSpec spec, const FileEntries& files, std::function<bool(size_t)> is_wanted,
                     const GroupsByFile& groups)
    : spec_(std::move(spec)), is_wanted_(std::move(is_wanted)) {
  const TableContents& contents = spec_.state.contents;
  std::unordered_map<const FileEntry*, idx_t> indexes;
  if (spec_.NumbersFiles()) {
    for (const auto& entry : contents.files) indexes.emplace(entry.get(), indexes.size());
  }
  for (const auto& entry : files) {
    File& file = files_.emplace_back();
    file.entry = entry.get();
    file.place = files_.size() - 1;
    file.index = indexes.empty() ? 0 : indexes.at(entry.get());
    const size_t first_piece = pieces_.size();
    for (const auto& [first, end] :
         PiecesOfFile(entry->data, groups.empty() ? std::nullopt : groups[file.place]))
      pieces_.push_back({.file = &file, .first = first, .end = end});
    file.pieces_left = static_cast<int64_t>(pieces_.size() - first_piece);
  }
  int64_t before = 0;
  for (const auto& batch : contents.inlined) {
    const int64_t size = std::ssize(batch->rows);
    for (int64_t first = 0; first < size; first += kPieceRows) {
      pieces_.push_back(
          {nullptr, batch.get(), first, std::min(first + kPieceRows, size), before + first});
    }
    before += size;
  }
}

void TableScan::Append(std::vector<CursorMaker> others) {
  for (CursorMaker& other : others)
    pieces_.push_back({.other = &others_.emplace_back(std::move(other))});
}

void TableScan::Limit(const Reach& reach) {
  if (!reach.is_whole) fence_.emplace(spec_, reach.tenants);
}

std::unique_ptr<RowCursor> TableScan::Open(ClientContext& context, const Piece& piece,
                                           const ScanSpec& spec) {
  if (piece.other != nullptr) return (*piece.other)(context, spec);
  if (piece.batch != nullptr) {
    const auto rows = std::span(piece.batch->rows).subspan(piece.first, piece.end - piece.first);
    return ReadInlined(context, spec, *piece.batch, rows, piece.inlined_before);
  }
  File& file = *piece.file;
  const bool is_wanted = !is_wanted_ || is_wanted_(file.place);
  std::unique_lock lock(file.mutex);
  if (!is_wanted) {
    if (--file.pieces_left == 0) file.open.reset();
    return nullptr;
  }
  if (!file.open) file.open = std::make_shared<const OpenFile>(context, spec, *file.entry);
  if (!std::exchange(file.was_opened, true)) ++opened_count_;
  // The last piece's cursor closes the file.
  auto open = --file.pieces_left == 0 ? std::move(file.open) : file.open;
  lock.unlock();
  return ReadFile(context, spec, std::move(open), file.index, piece.first, piece.end);
}

bool TableScan::Next(ClientContext& context, Reader& reader, DataChunk& rows) {
  while (true) {
    if (context.interrupted) throw InterruptException();
    rows.Reset();
    if (reader.cursor && reader.cursor->Next(rows)) {
      if (rows.size() > 0) return true;
      continue;
    }
    reader.cursor.reset();
    const idx_t piece = next_piece_++;
    if (piece >= pieces_.size()) return false;
    reader.piece = piece;
    reader.cursor = Open(context, pieces_[piece], fence_ ? fence_->spec() : spec_);
    if (fence_ && reader.cursor) reader.cursor = fence_->Enclose(context, std::move(reader.cursor));
  }
}

void TableScan::ForEach(ClientContext& context, const std::function<void(DataChunk&)>& take) {
  Reader reader;
  DataChunk rows;
  rows.Initialize(context, spec_.types);
  while (Next(context, reader, rows)) take(rows);
}

double TableScan::progress() const {
  return pieces_.empty() ? 1
                         : std::min(1.0, static_cast<double>(next_piece_) /
                                             static_cast<double>(pieces_.size()));
}

std::vector<const FileEntry*> TableScan::OpenedFiles() {
  std::vector<const FileEntry*> opened;
  for (File& file : files_) {
    const std::scoped_lock lock(file.mutex);
    if (file.was_opened) opened.push_back(file.entry);
  }
  return opened;
}

}  // namespace lochan::engine
