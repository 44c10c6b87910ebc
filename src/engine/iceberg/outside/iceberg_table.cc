#include "engine/iceberg/outside/iceberg_table.h"

#include "engine/types/logical_type.h"
#include "formats/iceberg/locations.h"
#include "formats/iceberg/types.h"

namespace lochan::engine {
namespace {

// One that serves several data files is read once for all of them.
struct CachedPositions final : public ObjectCacheEntry {
  static string ObjectType() { return "lochan_iceberg_deletes"; }
  string GetObjectType() override { return ObjectType(); }
  optional_idx GetEstimatedCacheMemory() const override {
    idx_t bytes = sizeof(*this);
    for (const auto& [path, rows] : *positions)
      bytes += (2 * path.size()) + (rows.capacity() * sizeof(int64_t));
    return bytes;
  }

  std::shared_ptr<const PositionsByFile> positions;
};

FileEntry EntryOfListed(const formats::iceberg::ManifestEntry& listed,
                        const Relocation& relocation) {
  FileEntry entry;
  entry.data.path = {relocation.PathOf(listed.path), /*is_relative=*/false};
  entry.data.size_bytes = listed.size_bytes;
  entry.data.record_count = listed.rows;
  return entry;
}

FileEntries EntriesOfSnapshot(const IcebergTable::Contents& contents) {
  FileEntries entries;
  entries.reserve(contents.files.size());
  for (const auto& [data, deletes] : contents.files) {
    FileEntry entry = EntryOfListed(*data, contents.relocation);
    entry.data.id = {std::ssize(entries)};
    // Delete files may overlap, so their counts say nothing for certain.
    if (!deletes.empty()) entry.delete_file.emplace().record_count = INT64_MAX;
    entries.push_back(std::make_shared<const FileEntry>(std::move(entry)));
  }
  return entries;
}

Value ValueOfScalar(const Column& column, const Scalar& scalar) {
  const LogicalType type = ToLogicalType(column);
  if (const auto* real = std::get_if<double>(&scalar))
    return Value::DOUBLE(*real).DefaultCastAs(type);
  if (const auto* bytes = std::get_if<std::string>(&scalar)) {
    if (column.type.id == TypeId::kUuid)
      return Value::UUID(UUID::FromBlob(const_data_ptr_cast(bytes->data())));
    return column.type.id == TypeId::kBlob ? Value::BLOB_RAW(*bytes) : Value(*bytes);
  }
  const Int128 number = std::get<Int128>(scalar) / formats::iceberg::ScalarUnit(column.type);
  if (column.type.id != TypeId::kDecimal) return Value::Numeric(type, static_cast<int64_t>(number));
  constexpr uint8_t kWidestDecimal = 38;
  const hugeint_t wide(static_cast<int64_t>(number >> 64), static_cast<uint64_t>(number));
  return Value::DECIMAL(wide, kWidestDecimal, column.type.scale).DefaultCastAs(type);
}

// Whether it is within no list or map.
bool IsOfOneValue(const Columns& fields, FieldId leaf) {
  return std::ranges::any_of(fields, [&](const Column& field) {
    return field.id == leaf ||
           (field.type.id == TypeId::kStruct && IsOfOneValue(field.children, leaf));
  });
}

}  // namespace

std::string Relocation::PathOf(const std::string& location) const {
  const std::string path = formats::iceberg::PathOfLocation(location);
  return path.starts_with(from) ? to + path.substr(from.size()) : path;
}

IcebergTable::IcebergTable(Facts facts, Contents contents)
    : OutsideTable(std::move(facts), EntriesOfSnapshot(contents)), contents_(std::move(contents)) {}

const std::optional<std::string>* IcebergTable::IdentityOf(
    const formats::iceberg::ManifestEntry& entry, FieldId column) const {
  for (const formats::iceberg::PartitionSpec& spec : contents_.specs) {
    if (spec.id != entry.spec_id) continue;
    for (const auto& field : spec.fields) {
      if (field.source != column || field.transform != "identity") continue;
      for (const auto& [id, value] : entry.partition) {
        if (id == field.id) return &value;
      }
    }
  }
  return nullptr;
}

std::optional<Value> IcebergTable::ConstantOf(ClientContext& /*context*/, const FileEntry& file,
                                              const Column& column) const {
  const auto* bytes = IdentityOf(*Listed(file).data, column.id);
  if (bytes == nullptr || column.type.IsNested()) return std::nullopt;
  if (!*bytes) return Value(ToLogicalType(column));
  const auto scalar = formats::iceberg::ScalarOfBytes(column.type, **bytes);
  if (scalar && (column.type.id != TypeId::kVarchar || Value::StringIsValid(**bytes)))
    return ValueOfScalar(column, *scalar);
  Fail(ErrorKind::kCorrupt,
       "The manifest of \"{}\" has no value of column \"{}\" for its partition",
       file.data.path.text, column.name);
}

std::vector<ValueRange> IcebergTable::ReadRanges(ClientContext& /*context*/,
                                                 const Column& leaf) const {
  const Columns& columns = facts().schema.columns;
  std::vector<ValueRange> ranges(contents_.files.size(), {.may_be_nan = leaf.type.IsFloat()});
  if (!IsOfOneValue(columns, leaf.id)) return ranges;
  const bool is_top = std::ranges::count(columns, leaf.id, &Column::id) > 0;
  for (size_t place = 0; const auto& [data, deletes] : contents_.files) {
    const auto* bytes = is_top ? IdentityOf(*data, leaf.id) : nullptr;
    const auto value = bytes != nullptr && *bytes
                           ? formats::iceberg::ScalarOfBytes(leaf.type, **bytes)
                           : std::nullopt;
    ranges[place++] = bytes != nullptr && (value || !*bytes)
                          ? RangeOf(value)
                          : formats::iceberg::RangeOfLeaf(data->metrics, leaf, is_top, data->rows);
  }
  return ranges;
}

std::shared_ptr<const PositionsByFile> IcebergTable::PositionsIn(
    ClientContext& context, const formats::iceberg::ManifestEntry& deletes) const {
  const FileEntry file = EntryOfListed(deletes, contents_.relocation);
  ObjectCache& cache = ObjectCache::GetObjectCache(context);
  const std::string key = std::format("lochan iceberg deletes of {} in {} bytes: {}",
                                      facts().identity, deletes.size_bytes, file.data.path.text);
  if (const auto cached = cache.Get<CachedPositions>(key)) return cached->positions;
  auto entry = make_shared_ptr<CachedPositions>();
  entry->positions = std::make_shared<const PositionsByFile>(
      ReadPositionDeletes(context, *OpenAsStored(context, file)));
  if (deletes.only_data_file.empty()) cache.Put(key, entry);
  return entry->positions;
}

std::vector<int64_t> IcebergTable::DeletedRows(ClientContext& context, const FileEntry& file,
                                               int64_t rows) const {
  RowSet deleted;
  for (const formats::iceberg::ManifestEntry* deletes : Listed(file).deletes) {
    const auto positions = PositionsIn(context, *deletes);
    const auto own = positions->find(Listed(file).data->path);
    if (own == positions->end()) continue;
    deleted.Add(own->second);
    if (deleted.sorted().front() < 0 || deleted.sorted().back() >= rows) {
      Fail(ErrorKind::kCorrupt, "\"{}\" deletes a row that \"{}\" does not have", deletes->path,
           file.data.path.text);
    }
  }
  return deleted.sorted();
}

std::string IcebergTable::DeletionsKey(const FileEntry& file) const {
  std::string key;
  for (const formats::iceberg::ManifestEntry* deletes : Listed(file).deletes)
    key += deletes->path + "\n";
  return key;
}

}  // namespace lochan::engine
