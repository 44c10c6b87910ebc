#include "engine/scan/file_cursor.h"

#include "engine/errors.h"
#include "engine/files/parquet_input.h"
#include "engine/scan/filters.h"
#include "engine/scan/virtual_columns.h"

namespace lochan::engine {
namespace {

class FileCursor final : public RowCursor {
 public:
  FileCursor(ClientContext& context, const ScanSpec& spec, std::shared_ptr<const OpenFile> file,
             idx_t index, int64_t first, int64_t end)
      : context_(context),
        spec_(spec),
        file_(std::move(file)),
        index_(index),
        groups_(context, *file_->reader, first, end),
        filter_(context) {
    stored_.Initialize(context, file_->stored_types);
    for (idx_t i = 0; i < spec.columns.size(); ++i) {
      const TableFilter* filter = spec.FilterOn(i);
      if (filter != nullptr && !file_->feeds[i].is_filtered) filter_.Add(*filter, spec.types[i], i);
    }
  }

  bool Next(DataChunk& rows) override {
    if (!groups_.Next(stored_)) {
      if (spec_.is_last_read) DropFromCache(context_, file_->reader->GetFileName());
      return false;
    }
    for (idx_t i = 0; i < spec_.columns.size(); ++i) {
      const OpenFile::Feed& feed = file_->feeds[i];
      const Column* column = spec_.TableColumn(i);
      if (column == nullptr) {
        FillVirtual(spec_.columns[i].GetPrimaryIndex(), feed.stored, rows.data[i]);
      } else if (!feed.stored) {
        rows.data[i].Reference(feed.constant);
      } else if (feed.is_same_shape) {
        rows.data[i].Reference(stored_.data[*feed.stored]);
      } else {
        Conform(feed.field, *column, stored_.data[*feed.stored], rows.data[i], stored_.size());
      }
    }
    rows.SetCardinality(stored_);
    filter_.Apply(rows);
    return true;
  }

 private:
  Vector& positions() { return stored_.data[file_->position.value_or(0)]; }

  void FillVirtual(column_t column, std::optional<idx_t> stored, Vector& target) {
    const DataFile& data = file_->entry.data;
    switch (column) {
      case kRowIdColumn:
        return FillRowIds(stored, target);
      case kPositionColumn:
        return target.Reference(positions());
      case kSourceColumn:
        return target.Reference(Value::BIGINT(data.id.value));
      case kFileNameColumn:
        return target.Reference(Value(file_->reader->GetFileName()));
      case kFileIndexColumn:
        return target.Reference(Value::UBIGINT(index_));
      case kSnapshotColumn:
        if (stored) return target.Reference(stored_.data[*stored]);
        if (data.begin_snapshot) return target.Reference(Value::BIGINT(data.begin_snapshot->value));
        [[fallthrough]];
      default:
        return target.Reference(Value(target.GetType()));
    }
  }

  void FillRowIds(std::optional<idx_t> stored, Vector& target) {
    const idx_t count = stored_.size();
    if (stored && !VectorOperations::HasNull(stored_.data[*stored], count))
      return target.Reference(stored_.data[*stored]);
    const auto& start = file_->entry.data.row_id_start;
    if (!start) {
      Fail(ErrorKind::kCorrupt,
           "Neither \"{}\" nor the catalog gives the file's row ids. Restore the catalog from a "
           "backup",
           file_->reader->GetFileName());
    }
    positions().Flatten(count);
    auto* ids = FlatVector::GetData<int64_t>(target);
    for (idx_t i = 0; i < count; ++i)
      ids[i] = *start + FlatVector::GetData<int64_t>(positions())[i];
    if (!stored) return;
    Vector& kept = stored_.data[*stored];
    kept.Flatten(count);
    for (idx_t i = 0; i < count; ++i) {
      if (!FlatVector::IsNull(kept, i)) ids[i] = FlatVector::GetData<int64_t>(kept)[i];
    }
  }

  ClientContext& context_;
  const ScanSpec& spec_;
  std::shared_ptr<const OpenFile> file_;
  idx_t index_;
  ParquetRows groups_;
  DataChunk stored_;
  RowFilter filter_;
};

}  // namespace

std::unique_ptr<RowCursor> ReadFile(ClientContext& context, const ScanSpec& spec,
                                    std::shared_ptr<const OpenFile> file, idx_t index,
                                    int64_t first, int64_t end) {
  return std::make_unique<FileCursor>(context, spec, std::move(file), index, first, end);
}

}  // namespace lochan::engine
