#include "engine/write/row_sink.h"

#include "engine/types/inline_codec.h"
#include "engine/types/logical_type.h"
#include "engine/write/arranged_series.h"
#include "engine/write/row_sorter.h"

namespace lochan::engine {

RowSink::RowSink(LakeTransaction& transaction, Destination destination, Columns columns,
                 Placement placement, Inlining inlining)
    : transaction_(transaction),
      destination_(std::move(destination)),
      columns_(std::move(columns)),
      types_(ToLogicalTypes(columns_)),
      placement_(std::move(placement)),
      inlining_(inlining),
      files_(placement_.Rearranges()
                 ? MakeArrangedSeries(transaction, destination_, columns_, placement_)
                 : std::make_unique<FileSeries>(destination_, columns_)) {}

void RowSink::Append(Feed& feed, DataChunk& rows, BatchPlace place) {
  if (rows.size() == 0) return;
  RowBuffer& buffer = feed.buffer;
  if (!buffer.rows) {
    buffer.rows = make_uniq<ColumnDataCollection>(destination_.context, types_);
    buffer.rows->InitializeAppend(feed.append_state);
    feed.batch = place.batch;
  }
  if (!placement_.Rearranges()) buffer.facts.Add(columns_, rows);
  buffer.rows->Append(feed.append_state, rows);
  if (!IsFullGroup(buffer, destination_.options)) return;
  if (destination_.options.per_thread && !placement_.Rearranges()) return WriteOwnGroup(feed);
  HandOver(feed, place);
}

void RowSink::WriteOwnGroup(Feed& feed) {
  feed.append_state.current_chunk_state.handles.clear();
  if (feed.own_files == nullptr) {
    const std::scoped_lock lock(mutex_);
    feed.own_files = &thread_files_.emplace_back(destination_, columns_);
  }
  feed.own_files->Add(std::exchange(feed.buffer, {}));
  feed.own_files->Work();
}

void RowSink::HandOver(Feed& feed, BatchPlace place) {
  feed.append_state.current_chunk_state.handles.clear();
  {
    const std::scoped_lock lock(mutex_);
    if (feed.buffer.rows) early_.emplace(feed.batch, std::exchange(feed.buffer, {}));
    Release(place.oldest_open);
  }
  files_->Work();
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
  if (goes_to_files && group_.count() >= wanted / 2 && group_.count() + piece.count() > wanted)
    EndGroup();
  group_.facts.Add(piece.facts);
  if (!group_.rows) {
    group_.rows = std::move(piece.rows);
  } else if (piece.count() < STANDARD_VECTOR_SIZE) {
    // Each piece has a block of memory to itself, however few its rows.
    for (DataChunk& chunk : piece.rows->Chunks()) group_.rows->Append(chunk);
  } else {
    group_.rows->Combine(*piece.rows);
  }
  if (goes_to_files && IsFullGroup(group_, destination_.options)) EndGroup();
}

void RowSink::EndGroup() {
  if (!group_.rows) return;
  group_.partition = placement_.partition;
  files_->Add(std::exchange(group_, {}));
}

std::optional<InlinedRows> RowSink::Encode(
    idx_t count, const std::function<void(const ChunkVisitor&)>& visit) const {
  const bool has_row_ids = columns_.back().id == kRowIdField;
  auto columns =
      std::make_shared<const Columns>(columns_.begin(), columns_.end() - (has_row_ids ? 1 : 0));
  std::vector<InlinedRow> rows(count, {.row_id = kFirstProvisionalId});
  for (InlinedRow& row : rows) row.values.reserve(columns->size());
  std::span<InlinedRow> rest = rows;
  bool survives = true;
  visit([&](DataChunk& chunk) {
    for (size_t i = 0; survives && i < columns->size(); ++i) {
      survives = EncodeColumn(transaction_.catalog().lake().backend(), columns_[i], chunk.data[i],
                              rest.first(chunk.size()));
    }
    for (idx_t row = 0; has_row_ids && row < chunk.size(); ++row)
      rest[row].row_id = chunk.data.back().GetValue(row).GetValue<int64_t>();
    rest = rest.subspan(chunk.size());
  });
  if (!survives) return std::nullopt;
  return InlinedRows{"", std::move(columns), std::move(rows)};
}

std::optional<RowSink::Stored> RowSink::TryToInline() {
  if (!group_.rows || released_rows_ > inlining_.limit || !thread_files_.empty())
    return std::nullopt;
  auto rows = Encode(group_.count(), [&](const ChunkVisitor& encode) {
    const auto take = [&](DataChunk& chunk) {
      if (placement_.Rearranges()) group_.facts.Add(columns_, chunk);
      encode(chunk);
    };
    if (inlining_.sorts && placement_.by_sort_keys) {
      RowSorter sorter(transaction_, columns_, {.table = placement_.table, .by_sort_keys = true});
      sorter.Add(*group_.rows, 0);
      sorter.Drain(take);
    } else {
      for (DataChunk& chunk : group_.rows->Chunks()) take(chunk);
    }
  });
  if (!rows) return std::nullopt;
  return Stored{{}, std::move(rows), group_.facts.Stats(columns_)};
}

void RowSink::AppendAll(DataChunk& rows) {
  if (rows.size() > 0 && std::cmp_less_equal(rows.size(), inlining_.limit) &&
      !(inlining_.sorts && placement_.by_sort_keys)) {
    if (auto encoded = Encode(rows.size(), [&](const ChunkVisitor& encode) { encode(rows); })) {
      RowFacts facts;
      facts.Add(columns_, rows);
      stored_ = Stored{{}, std::move(encoded), facts.Stats(columns_)};
      return;
    }
  }
  Feed feed;
  Append(feed, rows, {});
  HandOver(feed, {});
}

RowSink::Stored RowSink::Finish() {
  if (stored_) return *std::exchange(stored_, std::nullopt);
  Release(std::numeric_limits<idx_t>::max());
  if (auto inlined = TryToInline()) return *std::move(inlined);
  EndGroup();
  Stored stored;
  for (FileSeries& files : thread_files_)
    std::ranges::move(files.Finish(), std::back_inserter(stored.files));
  std::ranges::move(files_->Finish(), std::back_inserter(stored.files));
  return stored;
}

void AddStored(LakeTransaction& transaction, RowSink::Stored stored, TableChanges& changes) {
  for (NewFile& file : stored.files) changes.AddFile(std::move(file), transaction.NewFileId());
  if (stored.inlined) changes.AddInlined(*std::move(stored.inlined), stored.inlined_stats);
}

}  // namespace lochan::engine
