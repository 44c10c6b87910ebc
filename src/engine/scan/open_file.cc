#include "engine/scan/open_file.h"

#include "engine/errors.h"
#include "engine/files/parquet_input.h"
#include "engine/scan/deleted_rows.h"
#include "engine/scan/field_ids.h"
#include "engine/scan/filters.h"
#include "engine/scan/outside_access.h"
#include "engine/scan/virtual_columns.h"

namespace lochan::engine {
namespace {

shared_ptr<ParquetReader> OpenLiveRows(ClientContext& context, const TableState& state,
                                       const FileEntry& file) {
  if (state.outside) return state.outside->Open(context, file);
  auto reader = OpenParquet(context, *state.table, file.data);
  ProvideFieldIds(*state.table, file.data, *reader);
  reader->deletion_filter = FilterOfDeletedRows(context, state, file);
  return reader;
}

}  // namespace

OpenFile::OpenFile(ClientContext& context, const ScanSpec& spec, const FileEntry& file)
    : entry(file), reader(OpenLiveRows(context, spec.state, file)) {
  for (idx_t place = 0; place < spec.columns.size(); ++place) {
    const column_t id = spec.columns[place].GetPrimaryIndex();
    Feed feed;
    if (const Column* column = spec.TableColumn(place))
      feed = PlanColumn(context, spec, place, *column);
    if (id == kRowIdColumn) feed.stored = SelectReserved(kRowIdField);
    if (id == kSnapshotColumn) feed.stored = SelectReserved(kSnapshotIdField);
    if (id == kRowIdColumn || id == kPositionColumn) SelectPositions();
    feeds.push_back(std::move(feed));
  }
  if (file.data.partial_max > spec.state.snapshot) HideLaterRows(spec.state.snapshot);
  // The reader needs some column to count rows by.
  if (stored_types.empty()) SelectPositions();
}

idx_t OpenFile::Select(ColumnIndex column) {
  // The reader has one decoder for each column, which cannot serve two places.
  const auto known = std::ranges::find(reader->column_indexes, column.GetPrimaryIndex(),
                                       &ColumnIndex::GetPrimaryIndex);
  if (known != reader->column_indexes.end()) {
    if (*known != column) *known = ColumnIndex(column.GetPrimaryIndex());
    return known - reader->column_indexes.begin();
  }
  stored_types.push_back(reader->columns[column.GetPrimaryIndex()].type);
  return SelectColumn(*reader, std::move(column));
}

std::optional<idx_t> OpenFile::SelectReserved(FieldId field) {
  const auto found = FindColumn(*reader, field);
  if (!found) return std::nullopt;
  if (reader->columns[*found].type != LogicalType::BIGINT) {
    Fail(ErrorKind::kCorrupt,
         "Column \"{}\" of \"{}\" is not a BIGINT. Restore the file from a backup",
         reader->columns[*found].name, reader->GetFileName());
  }
  return Select(ColumnIndex(*found));
}

void OpenFile::SelectPositions() {
  if (position) return;
  reader->AddVirtualColumn(kPositionColumn);
  stored_types.emplace_back(LogicalType::BIGINT);
  position = SelectColumn(*reader, ColumnIndex(reader->root_schema->children.size() - 1));
}

OpenFile::Feed OpenFile::PlanColumn(ClientContext& context, const ScanSpec& spec, idx_t place,
                                    const Column& column) {
  const auto found = FindColumn(*reader, column.id);
  if (!found) {
    auto value = spec.state.outside ? spec.state.outside->ConstantOf(context, entry, column)
                                    : ValueFromPath(entry.data, reader->GetFileName(), column);
    return {.constant = value ? *std::move(value) : InitialDefault(column)};
  }
  Feed feed;
  feed.field = StoredFieldOf(reader->columns[*found]);
  feed.is_same_shape = IsSameShape(feed.field, column);
  const bool reads_some_fields = feed.is_same_shape && column.type.id == TypeId::kStruct;
  const idx_t stored =
      Select(reads_some_fields ? ColumnIndex(*found, spec.columns[place].GetChildIndexes())
                               : ColumnIndex(*found));
  feed.stored = stored;
  const TableFilter* filter = spec.FilterOn(place);
  feed.is_filtered = filter != nullptr && feed.is_same_shape && IsSafeForParquet(*filter, column);
  if (feed.is_filtered) PushFilter(stored, filter->Copy());
  return feed;
}

void OpenFile::HideLaterRows(SnapshotId snapshot) {
  const auto stored = SelectReserved(kSnapshotIdField);
  if (!stored) {
    Fail(ErrorKind::kCorrupt,
         "\"{}\" spans several snapshots, but does not date its rows. Restore the file from a "
         "backup",
         reader->GetFileName());
  }
  PushFilter(*stored, make_uniq<ConstantFilter>(ExpressionType::COMPARE_LESSTHANOREQUALTO,
                                                Value::BIGINT(snapshot.value)));
}

void OpenFile::PushFilter(idx_t stored, unique_ptr<TableFilter> filter) const {
  if (!reader->filters) reader->filters = make_uniq<TableFilterSet>();
  reader->filters->PushFilter(ColumnIndex(stored), std::move(filter));
}

}  // namespace lochan::engine
