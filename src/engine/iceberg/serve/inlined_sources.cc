#include "engine/iceberg/serve/inlined_sources.h"

#include "engine/scan/table_scan.h"
#include "engine/types/inline_codec.h"
#include "engine/types/row_facts.h"
#include "formats/digest.h"
#include "formats/iceberg/partitioning.h"
#include "formats/iceberg/types.h"

namespace lochan::engine {
namespace {

using MaybeTuple = std::optional<iceberg::PartitionTuple>;

MaybeTuple TupleOfRow(const iceberg::PartitionSpec& spec, const Columns& served, DataChunk& keys,
                      idx_t row) {
  iceberg::PartitionTuple tuple;
  for (const iceberg::PartitionField& field : spec.fields) {
    const auto text = StatsText(keys.GetValue(tuple.size(), row));
    const Type type = FindField(served, field.source)->type;
    const auto value = text ? ParseScalar(type, *text) : std::nullopt;
    tuple.emplace_back(field.id,
                       value ? iceberg::PartitionValueOf(field, type, *value) : std::nullopt);
    if (text && !tuple.back().second) return std::nullopt;
  }
  return tuple;
}

std::vector<MaybeTuple> TuplesOfRows(const Sources::Request& request,
                                     const std::shared_ptr<const InlinedRows>& batch) {
  if (request.spec.fields.empty()) return std::vector<MaybeTuple>(batch->rows.size());
  const Columns& columns = request.table->columns;
  vector<ColumnIndex> keys;
  for (const iceberg::PartitionField& field : request.spec.fields)
    keys.emplace_back(FindField(columns, field.source) - columns.data());
  std::vector<MaybeTuple> tuples;
  ReadAll(request.context, MakeScanSpec({request.table, iceberg::kNever, {{}, {batch}}}, keys),
          [&](DataChunk& rows) {
            for (idx_t row = 0; row < rows.size(); ++row) {
              tuples.push_back(
                  TupleOfRow(request.spec, request.shapes.present().served.columns, rows, row));
            }
          });
  return tuples;
}

// With the values, since a catalog that was put back from a copy gives the ids to other rows.
int64_t KeyOfRows(const InlinedRows& batch, const MaybeTuple& partition) {
  formats::Digest digest;
  digest.Add(batch.catalog_table);
  for (const auto& [id, value] : partition.value_or(iceberg::PartitionTuple()))
    digest.Add(value ? "=" + *value : "");
  for (const InlinedRow& row : batch.rows) {
    digest.Add(row.row_id).Add(row.begin_snapshot.value_or(SnapshotId()).value);
    for (const Cell& cell : row.values) {
      digest.Add(cell.is_null() ? 0 : 1);
      if (cell.integer() != nullptr) digest.Add(*cell.integer());
      if (cell.bytes() != nullptr) digest.Add(*cell.bytes());
      if (cell.native() != nullptr) digest.Add(NativeValue(*cell.native()).ToSQLString());
    }
  }
  return digest.Short();
}

std::shared_ptr<Source> SourceOfRows(const InlinedRows& batch, std::vector<InlinedRow> rows,
                                     const MaybeTuple& partition) {
  std::ranges::sort(
      rows, {}, [](const InlinedRow& row) { return std::pair(row.begin_snapshot, row.row_id); });
  auto source = std::make_shared<Source>();
  source->rows = std::ssize(rows);
  source->begin = rows.front().begin_snapshot.value_or(SnapshotId());
  source->last_birth = rows.back().begin_snapshot.value_or(SnapshotId());
  source->end = source->begin;
  for (int64_t position = 0; const InlinedRow& row : rows) {
    source->end = std::max(source->end, row.end_snapshot.value_or(iceberg::kNever));
    if (row.end_snapshot) source->file.inlined.push_back({position, *row.end_snapshot});
    ++position;
  }
  source->inlined = std::make_shared<const InlinedRows>(
      InlinedRows{batch.catalog_table, batch.columns, std::move(rows)});
  source->partition = partition;
  source->key = KeyOfRows(*source->inlined, partition);
  source->order = INT64_MAX;
  return source;
}

}  // namespace

SourceList SourcesOfInlined(const Sources::Request& request,
                            const std::vector<std::shared_ptr<const InlinedRows>>& batches) {
  constexpr int64_t kInsertsInGroup = 128;
  SourceList sources;
  for (const auto& batch : batches) {
    std::map<std::optional<SnapshotId>, int64_t> group_of_insert;
    for (const InlinedRow& row : batch->rows) group_of_insert[row.begin_snapshot];
    const int64_t old = std::max<int64_t>(std::ssize(group_of_insert) - request.newest, 0);
    for (int64_t place = 0; auto& [insert, group] : group_of_insert) {
      group = place < old - (old % kInsertsInGroup) ? place - (place % kInsertsInGroup) : place;
      ++place;
    }
    const std::vector<MaybeTuple> tuples = TuplesOfRows(request, batch);
    std::map<std::pair<int64_t, MaybeTuple>, std::vector<InlinedRow>> groups;
    for (size_t place = 0; const InlinedRow& row : batch->rows)
      groups[{group_of_insert[row.begin_snapshot], tuples.at(place++)}].push_back(row);
    for (auto& [key, rows] : groups)
      sources.push_back(SourceOfRows(*batch, std::move(rows), key.second));
  }
  return sources;
}

}  // namespace lochan::engine
