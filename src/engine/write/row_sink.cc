#include "engine/write/row_sink.h"

#include "engine/types/inline_codec.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {

RowSink::RowSink(Destination destination, Columns columns, Inlining inlining)
    : destination_(std::move(destination)),
      columns_(std::move(columns)),
      types_(ToLogicalTypes(columns_)),
      inlining_(inlining),
      files_(destination_, columns_) {}

bool RowSink::IsFull(const RowBuffer& buffer) const {
  return buffer.rows && (buffer.count() >= destination_.options.row_group_rows ||
                         buffer.rows->SizeInBytes() >= destination_.options.row_group_bytes);
}

void RowSink::Append(Feed& feed, DataChunk& rows, BatchPlace place) {
  if (rows.size() == 0) return;
  RowBuffer& buffer = feed.buffer;
  if (!buffer.rows) {
    buffer.rows = make_uniq<ColumnDataCollection>(destination_.context, types_);
    buffer.rows->InitializeAppend(feed.append_state);
    feed.batch = place.batch;
  }
  buffer.facts.Add(columns_, rows);
  buffer.rows->Append(feed.append_state, rows);
  if (IsFull(buffer)) HandOver(feed, place);
}

void RowSink::HandOver(Feed& feed, BatchPlace place) {
  feed.append_state.current_chunk_state.handles.clear();
  {
    const std::scoped_lock lock(mutex_);
    if (feed.buffer.rows) early_.emplace(feed.batch, std::exchange(feed.buffer, {}));
    Release(place.oldest_open);
  }
  files_.Work();
}

void RowSink::Release(idx_t through_batch) {
  while (!early_.empty() && early_.begin()->first <= through_batch)
    AddToGroup(std::move(early_.extract(early_.begin()).mapped()));
}

// Pieces are joined and never cut, so a row group has from a half to one and a half of its size.
void RowSink::AddToGroup(RowBuffer piece) {
  released_rows_ += static_cast<int64_t>(piece.count());
  const bool goes_to_files = released_rows_ > inlining_.limit;
  const idx_t wanted = destination_.options.row_group_rows;
  if (goes_to_files && group_.rows && group_.count() >= wanted / 2 &&
      group_.count() + piece.count() > wanted) {
    files_.Add(std::exchange(group_, {}));
  }
  group_.facts.Add(piece.facts);
  if (!group_.rows) {
    group_.rows = std::move(piece.rows);
  } else if (piece.count() < STANDARD_VECTOR_SIZE) {
    // Each piece has a block of memory to itself, however few its rows.
    for (DataChunk& chunk : piece.rows->Chunks()) group_.rows->Append(chunk);
  } else {
    group_.rows->Combine(*piece.rows);
  }
  if (goes_to_files && IsFull(group_)) files_.Add(std::exchange(group_, {}));
}

std::optional<InlinedRows> RowSink::TryToInline() const {
  if (released_rows_ > inlining_.limit) return std::nullopt;
  const bool has_row_ids = columns_.back().id == kRowIdField;
  auto columns =
      std::make_shared<const Columns>(columns_.begin(), columns_.end() - (has_row_ids ? 1 : 0));
  std::vector<InlinedRow> rows(group_.count(), {.row_id = kFirstProvisionalId});
  std::span<InlinedRow> rest = rows;
  for (DataChunk& chunk : group_.rows->Chunks()) {
    for (size_t i = 0; i < columns->size(); ++i) {
      if (!EncodeColumn(*inlining_.backend, columns_[i], chunk.data[i], rest.first(chunk.size())))
        return std::nullopt;
    }
    for (idx_t row = 0; has_row_ids && row < chunk.size(); ++row)
      rest[row].row_id = chunk.data.back().GetValue(row).GetValue<int64_t>();
    rest = rest.subspan(chunk.size());
  }
  return InlinedRows{"", std::move(columns), std::move(rows)};
}

RowSink::Stored RowSink::Finish() {
  Release(std::numeric_limits<idx_t>::max());
  if (group_.rows) {
    if (auto inlined = TryToInline()) return {{}, std::move(inlined), group_.facts.Stats(columns_)};
    files_.Add(std::exchange(group_, {}));
  }
  return {files_.Finish()};
}

void AddStored(RowSink::Stored stored, TableChanges& changes,
               const std::function<FileId()>& new_file_id) {
  for (NewFile& file : stored.files) changes.AddFile(std::move(file), new_file_id());
  if (stored.inlined) changes.AddInlined(*std::move(stored.inlined), stored.inlined_stats);
}

}  // namespace lochan::engine
