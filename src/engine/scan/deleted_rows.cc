#include "engine/scan/deleted_rows.h"

#include <array>

#include "duckdb/storage/object_cache.hpp"
#include "engine/files/delete_files.h"

namespace lochan::engine {
namespace {

// A bit for each row of a file, up to the last that is deleted.
class DeletedBits {
 public:
  void Add(int64_t position, const DataFile& file) {
    if (position < 0 || position >= file.record_count) return;
    const auto byte = static_cast<size_t>(position) / 8;
    if (byte >= bytes_.size()) bytes_.resize(byte + 1);
    bytes_[byte] |= 1U << (static_cast<size_t>(position) % 8);
  }

  void Add(std::span<const Deletion> deletions, SnapshotId through, const DataFile& file) {
    for (const Deletion& deletion : deletions) {
      if (deletion.snapshot <= through) Add(deletion.position, file);
    }
  }

  // Of the eight rows from `first` on, the first in the lowest bit.
  uint8_t EightFrom(size_t first) const {
    const auto at = [&](size_t byte) { return byte < bytes_.size() ? unsigned{bytes_[byte]} : 0U; };
    return static_cast<uint8_t>((at(first / 8) | (at((first / 8) + 1) << 8U)) >> (first % 8));
  }

  bool MayHaveAny(size_t first, size_t count) const {
    const auto place = [&](size_t row) { return bytes_.data() + std::min(row / 8, bytes_.size()); };
    return std::any_of(place(first), place(first + count + 7), std::identity());
  }

  size_t size_bytes() const { return bytes_.capacity(); }

 private:
  std::vector<uint8_t> bytes_;
};

// For eight rows' bits, the places of those that are live.
struct LivePlaces {
  std::array<sel_t, 8> places{};
  idx_t count = 0;
};

constexpr auto kLivePlaces = [] {
  std::array<LivePlaces, 256> table{};
  for (unsigned bits = 0; bits < table.size(); ++bits) {
    for (sel_t place = 0; place < 8; ++place) {
      if (((bits >> place) & 1U) == 0) table.at(bits).places.at(table.at(bits).count++) = place;
    }
  }
  return table;
}();

class LiveRowFilter final : public DeleteFilter {
 public:
  explicit LiveRowFilter(std::shared_ptr<const DeletedBits> deleted)
      : deleted_(std::move(deleted)) {}

  idx_t Filter(row_t first, idx_t count, SelectionVector& live) override {
    const auto start = static_cast<size_t>(first);
    if (!deleted_->MayHaveAny(start, count)) return count;
    live.Initialize(STANDARD_VECTOR_SIZE);
    sel_t* out = live.data();
    for (sel_t row = 0; row < count; row += 8) {
      const unsigned past_the_end = count - row < 8 ? 0xFFU << (count - row) : 0;
      const LivePlaces eight =
          kLivePlaces[(deleted_->EightFrom(start + row) | past_the_end) & 0xFFU];
      for (size_t i = 0; i < 8; ++i) out[i] = row + eight.places[i];
      out += eight.count;
    }
    return out - live.data();
  }

 private:
  std::shared_ptr<const DeletedBits> deleted_;
};

// There is one for each data file, so a newer delete file takes the place of the older.
struct CachedDeleteFile final : public ObjectCacheEntry {
  static string ObjectType() { return "lochan_deleted_rows"; }
  string GetObjectType() override { return ObjectType(); }
  optional_idx GetEstimatedCacheMemory() const override {
    return sizeof(*this) + bits->size_bytes();
  }

  std::string path;
  // The snapshots at which just these rows are deleted.
  SnapshotId first;
  SnapshotId end{INT64_MAX};
  std::shared_ptr<const DeletedBits> bits;
};

std::shared_ptr<const DeletedBits> BitsOfDeleteFile(ClientContext& context, const TableState& state,
                                                    const DataFile& data, const DeleteFile& file) {
  ObjectCache& cache = ObjectCache::GetObjectCache(context);
  const std::string key = "lochan deletes from " + data.path.Under(state.table->folder);
  const std::string path = file.path.Under(state.table->folder);
  const auto known = cache.Get<CachedDeleteFile>(key);
  if (known && known->path == path && known->first <= state.snapshot && state.snapshot < known->end)
    return known->bits;
  const std::vector<Deletion> deletions = ReadDeleteFile(context, *state.table, file);
  auto bits = std::make_shared<DeletedBits>();
  bits->Add(deletions, state.snapshot, data);
  auto entry = make_shared_ptr<CachedDeleteFile>();
  entry->path = path;
  entry->bits = bits;
  for (const Deletion& deletion : deletions) {
    if (deletion.snapshot <= state.snapshot) {
      entry->first = std::max(entry->first, deletion.snapshot);
    } else {
      entry->end = std::min(entry->end, deletion.snapshot);
    }
  }
  cache.Put(key, std::move(entry));
  return bits;
}

}  // namespace

unique_ptr<DeleteFilter> FilterOfDeletedRows(ClientContext& context, const TableState& state,
                                             const FileEntry& entry) {
  std::shared_ptr<const DeletedBits> deleted;
  if (entry.delete_file) deleted = BitsOfDeleteFile(context, state, entry.data, *entry.delete_file);
  const auto own = state.deleted_positions.find(entry.data.id);
  if (!entry.inlined_deletions.empty() || own != state.deleted_positions.end()) {
    auto more = std::make_shared<DeletedBits>(deleted ? *deleted : DeletedBits());
    more->Add(entry.inlined_deletions, state.snapshot, entry.data);
    if (own != state.deleted_positions.end()) {
      for (int64_t position : own->second.sorted()) more->Add(position, entry.data);
    }
    deleted = std::move(more);
  }
  if (!deleted) return nullptr;
  return make_uniq<LiveRowFilter>(std::move(deleted));
}

unique_ptr<DeleteFilter> FilterOfRows(std::span<const int64_t> deleted, const DataFile& file) {
  auto bits = std::make_shared<DeletedBits>();
  for (const int64_t position : deleted) bits->Add(position, file);
  return make_uniq<LiveRowFilter>(std::move(bits));
}

}  // namespace lochan::engine
