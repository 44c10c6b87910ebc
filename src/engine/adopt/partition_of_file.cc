#include "engine/adopt/partition_of_file.h"

#include "engine/scan/table_scan.h"
#include "engine/write/partition_keys.h"

namespace lochan::engine {
namespace {

std::optional<Value> KeyByBounds(const Table& table, const PartitionKey& key, const NewFile& file) {
  const Type type = FindField(table.columns, key.field)->type;
  const auto known = file.stats.find(key.field);
  if (known == file.stats.end()) return std::nullopt;
  const ValueRange range = RangeOf(type, known->second);
  if (range.may_be_null || range.may_be_nan || !range.min || !range.max) return std::nullopt;
  if (IsDatePart(key.transform)) {
    const auto part =
        DatePartRange(key.transform, std::get<Int128>(*range.min), std::get<Int128>(*range.max));
    return part && part->min == part->max ? std::optional(Value::BIGINT(part->min)) : std::nullopt;
  }
  // The bounds of a blob are in hexadecimal.
  if (key.transform != Transform::kIdentity || range.min != range.max || type.id == TypeId::kBlob)
    return std::nullopt;
  return Value(known->second.min.value_or("")).DefaultCastAs(PartitionKeyType(table, key));
}

std::optional<Value> KeyByRows(ClientContext& context, const Table& table, const PartitionKey& key,
                               const NewFile& file) {
  TableState state{std::make_shared<const Table>(table)};
  state.contents.files = {std::make_shared<const FileEntry>(FileEntry{file.data})};
  const ColumnIndex place(FindField(table.columns, key.field) - table.columns.data());
  std::optional<Value> first;
  bool is_shared = true;
  ReadAll(context, MakeScanSpec(std::move(state), {place}), [&](DataChunk& rows) {
    Vector keys(PartitionKeyType(table, key), rows.size());
    ComputePartitionKey(key, rows.data[0], keys, rows.size());
    if (!first) first = keys.GetValue(0);
    Vector same(*first);
    SelectionVector differing(rows.size());
    is_shared &=
        VectorOperations::DistinctFrom(keys, same, nullptr, rows.size(), &differing, nullptr) == 0;
  });
  return is_shared ? first : std::nullopt;
}

}  // namespace

void PlaceInPartition(ClientContext& context, const Table& table, NewFile& file) {
  if (!table.partitioning) return;
  PartitionValues values;
  for (const PartitionKey& key : table.partitioning->keys) {
    if (key.transform == Transform::kUnknown ||
        std::ranges::count(table.columns, key.field, &Column::id) == 0)
      return;
    auto value = KeyByBounds(table, key, file);
    if (!value) value = KeyByRows(context, table, key, file);
    if (!value) return;
    values.push_back(value->IsNull() ? std::nullopt : std::optional(value->ToString()));
    if (values.back().value_or("").find('\0') != std::string::npos) return;
  }
  file.data.partition_id = table.partitioning->id;
  file.data.partition_values = std::move(values);
}

}  // namespace lochan::engine
