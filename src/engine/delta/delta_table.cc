#include "engine/delta/delta_table.h"

#include "core/text.h"
#include "engine/errors.h"
#include "engine/files/deletion_vectors.h"
#include "engine/files/whole_files.h"
#include "engine/types/logical_type.h"
#include "engine/types/row_facts.h"
#include "formats/delta/stats.h"

namespace lochan::engine {
namespace {

FileEntries EntriesOfLog(const formats::delta::State& state) {
  FileEntries entries;
  entries.reserve(state.files.size());
  for (const auto& file : state.files) {
    FileEntry entry;
    entry.data.id = {std::ssize(entries)};
    entry.data.path = {file->path, /*is_relative=*/false};
    entry.data.size_bytes = file->size_bytes;
    entry.data.record_count = file->record_count.value_or(-1);
    if (file->deletions) entry.delete_file.emplace().record_count = file->deletions->cardinality;
    entries.push_back(std::make_shared<const FileEntry>(std::move(entry)));
  }
  return entries;
}

// The stored names that lead to the leaf. False if it is within a list or a map, or not there.
bool FindStoredPath(const formats::OutsideSchema& schema, const Columns& fields, FieldId leaf,
                    std::vector<std::string>& path) {
  for (const Column& field : fields) {
    path.push_back(schema.stored_as.at(field.id).name);
    if (field.id == leaf ||
        (field.type.id == TypeId::kStruct && FindStoredPath(schema, field.children, leaf, path)))
      return true;
    path.pop_back();
  }
  return false;
}

bool HasOffset(std::string_view time) {
  const size_t clock = time.find_first_of(" T");
  return clock != std::string_view::npos &&
         time.find_first_of("Z+-", clock) != std::string_view::npos;
}

}  // namespace

DeltaTable::DeltaTable(formats::delta::State state, std::string time_zone)
    : OutsideTable({"Delta", state.location, state.metadata.id, state.version,
                    state.metadata.description, state.schema},
                   EntriesOfLog(state)),
      state_(std::move(state)),
      time_zone_(std::move(time_zone)) {}

std::string_view DeltaTable::PartitionText(const LogicalFile& file, const Column& column) const {
  for (const auto& [name, text] : file.partition_values) {
    if (StringUtil::CIEquals(name, state_.schema.stored_as.at(column.id).name)) return text;
  }
  return {};
}

Value DeltaTable::PartitionValue(ClientContext& context, std::string_view text,
                                 const Column& column) const {
  const LogicalType type = ToLogicalType(column);
  if (text.empty()) return Value(type);
  if (column.type.id == TypeId::kBlob) return Value::BLOB_RAW(std::string(text));
  const bool is_local =
      column.type.id == TypeId::kTimestampTz && time_zone_ != kUtc && !HasOffset(text);
  Value value(is_local ? std::format("{} {}", text, time_zone_) : std::string(text));
  if (is_local ? value.TryCastAs(context, type) : value.DefaultTryCastAs(type)) return value;
  Fail(ErrorKind::kCorrupt,
       "The log of the Delta table \"{}\" is broken: \"{}\" is no value of the {} column \"{}\"",
       state_.location, Excerpt(text, 100), type.ToString(), column.name);
}

std::optional<Value> DeltaTable::ConstantOf(ClientContext& context, const FileEntry& file,
                                            const Column& column) const {
  if (std::ranges::count(state_.schema.partition_columns, column.id) == 0) return std::nullopt;
  return PartitionValue(context, PartitionText(InLog(file), column), column);
}

std::vector<ValueRange> DeltaTable::ReadRanges(ClientContext& context, const Column& leaf) const {
  std::vector<ValueRange> ranges;
  ranges.reserve(state_.files.size());
  if (std::ranges::count(state_.schema.partition_columns, leaf.id) > 0) {
    std::unordered_map<std::string_view, ValueRange> by_text;
    for (const auto& file : state_.files) {
      const auto [known, is_new] = by_text.try_emplace(PartitionText(*file, leaf));
      if (is_new) {
        const Value value = PartitionValue(context, known->first, leaf);
        const auto text = StatsText(value);
        const auto scalar = text ? ParseScalar(leaf.type, *text) : std::nullopt;
        known->second = scalar || value.IsNull() ? RangeOf(scalar) : ValueRange{.may_be_nan = true};
        known->second.may_be_nan &= leaf.type.IsFloat();
      }
      ranges.push_back(known->second);
    }
    return ranges;
  }
  std::vector<std::string> path;
  const bool has_stats = FindStoredPath(state_.schema, state_.schema.columns, leaf.id, path);
  formats::delta::StatsReader stats;
  for (const auto& file : state_.files) {
    ranges.push_back(stats.RangeOf(has_stats ? file->stats : std::string_view(), path, leaf.type,
                                   file->record_count));
  }
  return ranges;
}

Instant DeltaTable::ModifiedAt(const FileEntry& file) const {
  return InstantOfMillis(InLog(file).modified_millis);
}

std::string DeltaTable::DeletionsKey(const FileEntry& file) const {
  const auto& vector = InLog(file).deletions;
  return vector ? std::format("{} {}{}", vector->offset, vector->path, vector->inline_bytes) : "";
}

std::vector<int64_t> DeltaTable::DeletedRows(ClientContext& context, const FileEntry& file,
                                             int64_t rows) const {
  const auto& vector = InLog(file).deletions;
  if (!vector) return {};
  const std::string name =
      vector->path.empty()
          ? std::format("The Delta table's inline deletion vector for \"{}\"", file.data.path.text)
          : std::format("The Delta table's deletion vector \"{}\"", vector->path);
  const VectorDecoder decoder(name);
  if (vector->cardinality > rows) decoder.FailAsDamaged("it has more rows than its file");
  std::string bytes;
  std::string_view body = std::string_view(vector->inline_bytes).substr(0, vector->size_bytes);
  if (!vector->path.empty()) {
    const auto handle = OpenIfThere(context, vector->path);
    if (!handle) Fail(ErrorKind::kNotFound, "{} is missing. It may have been vacuumed", name);
    // The file's first byte is its version.
    const int64_t start = std::max<int64_t>(vector->offset, 1);
    const int64_t size = vector->size_bytes + VectorDecoder::kFrameBytes;
    if (std::cmp_greater(start + size, handle->GetFileSize()))
      decoder.FailAsDamaged("it was cut short");
    bytes.resize(size);
    handle->Read(bytes.data(), bytes.size(), start);
    body = decoder.Unframe(bytes);
  }
  std::vector<int64_t> positions = decoder.Positions(body, vector->cardinality);
  if (!positions.empty() && (positions.back() < 0 || positions.back() >= rows))
    decoder.FailAsDamaged("it names a row that its file does not have");
  return positions;
}

}  // namespace lochan::engine
