#include "engine/scan/inlined_cursor.h"

#include "engine/scan/conform.h"
#include "engine/scan/filters.h"
#include "engine/scan/virtual_columns.h"
#include "engine/types/inline_codec.h"

namespace lochan::engine {
namespace {

// A batch's values as vectors, each decoded when it is first read.
class DecodedRows {
 public:
  // Scans cut a batch at the same places.
  const Vector& Of(std::span<const InlinedRow> rows, size_t column, const LogicalType& type) {
    const Key key(rows.data(), rows.size(), column);
    std::unique_lock lock(mutex_);
    if (const auto found = vectors_.find(key); found != vectors_.end()) return found->second;
    lock.unlock();
    Vector values(type, rows.size());
    DecodeColumn(rows, column, values);
    lock.lock();
    return vectors_.try_emplace(key, std::move(values)).first->second;
  }

 private:
  using Key = std::tuple<const InlinedRow*, size_t, size_t>;

  std::mutex mutex_;
  std::map<Key, Vector> vectors_;
};

class InlinedCursor final : public RowCursor {
 public:
  InlinedCursor(ClientContext& context, const ScanSpec& spec, const InlinedRows& batch,
                std::span<const InlinedRow> rows, int64_t position)
      : spec_(spec), batch_(batch), rest_(rows), position_(position), filter_(context) {
    for (idx_t i = 0; i < spec.columns.size(); ++i) {
      if (const TableFilter* filter = spec.FilterOn(i)) filter_.Add(*filter, spec.types[i], i);
    }
  }

  bool Next(DataChunk& rows) override {
    if (rest_.empty()) return false;
    const auto next = rest_.first(std::min<size_t>(rest_.size(), STANDARD_VECTOR_SIZE));
    for (idx_t i = 0; i < spec_.columns.size(); ++i) {
      if (const Column* column = spec_.TableColumn(i)) {
        FillColumn(*column, next, rows.data[i]);
      } else {
        FillVirtual(spec_.columns[i].GetPrimaryIndex(), next, rows.data[i]);
      }
    }
    rows.SetCardinality(next.size());
    rest_ = rest_.subspan(next.size());
    position_ += std::ssize(next);
    filter_.Apply(rows);
    return true;
  }

 private:
  void FillColumn(const Column& wanted, std::span<const InlinedRow> rows, Vector& target) const {
    const Columns& columns = *batch_.columns;
    const auto found = std::ranges::find(columns, wanted.id, &Column::id);
    if (found == columns.end()) return target.Reference(InitialDefault(wanted));
    const StoredField stored = StoredFieldOf(*found);
    Vector values(stored.type);
    // A copy, since DuckDB takes a scan's vectors to be its own.
    VectorOperations::Copy(
        batch_.decoded.Provide<DecodedRows>().Of(rows, found - columns.begin(), stored.type),
        values, rows.size(), 0, 0);
    Conform(stored, wanted, values, target, rows.size());
  }

  void FillVirtual(column_t column, std::span<const InlinedRow> rows, Vector& target) const {
    const bool is_committed = !batch_.catalog_table.empty();
    if (column == kSourceColumn) return target.Reference(Value::BIGINT(kInlinedSource));
    if (column == kPositionColumn) return target.Sequence(position_, 1, rows.size());
    if (column == kFileIndexColumn) {
      return target.Reference(
          Value::UBIGINT(spec_.state.contents.files.size() + (is_committed ? 0 : 1)));
    }
    if (column == kFileNameColumn) {
      return target.Reference(
          Value(is_committed ? batch_.catalog_table : "__ducklake_inlined_transaction_local_data"));
    }
    if (column != kRowIdColumn && column != kSnapshotColumn)
      return target.Reference(Value(target.GetType()));
    auto* values = FlatVector::GetData<int64_t>(target);
    for (size_t i = 0; i < rows.size(); ++i) {
      if (column == kRowIdColumn) {
        values[i] = rows[i].row_id;
      } else if (const auto& snapshot = rows[i].begin_snapshot) {
        values[i] = snapshot->value;
      } else {
        FlatVector::SetNull(target, i, true);
      }
    }
  }

  const ScanSpec& spec_;
  const InlinedRows& batch_;
  std::span<const InlinedRow> rest_;
  int64_t position_;
  RowFilter filter_;
};

}  // namespace

std::unique_ptr<RowCursor> ReadInlined(ClientContext& context, const ScanSpec& spec,
                                       const InlinedRows& batch, std::span<const InlinedRow> rows,
                                       int64_t first_position) {
  return std::make_unique<InlinedCursor>(context, spec, batch, rows, first_position);
}

}  // namespace lochan::engine
