#include <algorithm>

#include "core/error.h"
#include "formats/iceberg/manifest.h"
#include "formats/iceberg/metadata_json.h"
#include "formats/iceberg/partitioning.h"
#include "formats/iceberg/types.h"

namespace lochan::formats::iceberg {
namespace {

using avro::Encoder;

Json Field(const std::string& name, int64_t id, Json type) {
  return {{"name", name}, {"field-id", id}, {"type", std::move(type)}};
}

Json OptionalField(const std::string& name, int64_t id, Json type) {
  Json field = Field(name, id, Json::array({"null", std::move(type)}));
  field["default"] = nullptr;
  return field;
}

Json RecordOf(const std::string& name, Json::array_t fields) {
  return {{"type", "record"}, {"name", name}, {"fields", std::move(fields)}};
}

struct MetricsField {
  const char* name;
  Metrics::Kind kind;
  int64_t key_id;

  bool is_bound() const { return kind == Metrics::Kind::kLower || kind == Metrics::Kind::kUpper; }
};

constexpr auto kMetricsFields = std::to_array<MetricsField>({
    {"column_sizes", Metrics::Kind::kSize, 117},
    {"value_counts", Metrics::Kind::kValues, 119},
    {"null_value_counts", Metrics::Kind::kNulls, 121},
    {"nan_value_counts", Metrics::Kind::kNans, 138},
    {"lower_bounds", Metrics::Kind::kLower, 126},
    {"upper_bounds", Metrics::Kind::kUpper, 129},
});

// The fewest that hold every value.
size_t BytesOfDecimal(Type type) {
  Int128 most = 1;
  for (int digit = 0; digit < type.precision; ++digit) most *= 10;
  return BytesOfScalar(type, most - 1).value_or("").size();
}

Json AvroTypeOf(Type type, int64_t field_id) {
  using enum TypeId;
  if (type.id == kDate) return {{"type", "int"}, {"logicalType", "date"}};
  if (type.id == kTimestamp || type.id == kTimestampTz) {
    return {{"type", "long"},
            {"logicalType", "timestamp-micros"},
            {"adjust-to-utc", type.id == kTimestampTz}};
  }
  if (type.id != kDecimal) return NameOfType(type);
  return {{"type", "fixed"},
          {"name", std::format("decimal_{}", field_id)},
          {"size", BytesOfDecimal(type)},
          {"logicalType", "decimal"},
          {"precision", type.precision},
          {"scale", type.scale}};
}

std::vector<Type> PartitionTypes(const ManifestLayout& layout) {
  std::vector<Type> types;
  types.reserve(layout.spec.fields.size());
  for (const PartitionField& field : layout.spec.fields)
    types.push_back(ResultType(field, layout.schema.columns));
  return types;
}

// Readers go by ids, so the names need only be valid in Avro, and the same after a rename.
PartitionSpec WithPlainNames(PartitionSpec spec) {
  for (PartitionField& field : spec.fields) field.name = std::format("_partition_{}", field.id);
  return spec;
}

std::string EntrySchema(const PartitionSpec& spec, const std::vector<Type>& types) {
  Json::array_t partition;
  for (size_t place = 0; const PartitionField& field : spec.fields)
    partition.push_back(OptionalField(field.name, field.id, AvroTypeOf(types[place++], field.id)));
  Json::array_t file = {Field("content", 134, "int"),
                        Field("file_path", 100, "string"),
                        Field("file_format", 101, "string"),
                        Field("partition", 102, RecordOf("r102", std::move(partition))),
                        Field("record_count", 103, "long"),
                        Field("file_size_in_bytes", 104, "long")};
  for (const MetricsField& map : kMetricsFields) {
    const Json pair = RecordOf(std::format("k{}_v{}", map.key_id, map.key_id + 1),
                               {Field("key", map.key_id, "int"),
                                Field("value", map.key_id + 1, map.is_bound() ? "bytes" : "long")});
    file.push_back(OptionalField(map.name, static_cast<int64_t>(map.kind),
                                 {{"type", "array"}, {"logicalType", "map"}, {"items", pair}}));
  }
  file.push_back(OptionalField("referenced_data_file", 143, "string"));
  return TextOfJson(RecordOf("manifest_entry",
                             {Field("status", 0, "int"), OptionalField("snapshot_id", 1, "long"),
                              OptionalField("sequence_number", 3, "long"),
                              OptionalField("file_sequence_number", 4, "long"),
                              Field("data_file", 2, RecordOf("r2", std::move(file)))}));
}

void EncodePartitionValue(Type type, const std::string& bytes, Encoder& out) {
  if (type.id == TypeId::kVarchar) return out.Bytes(bytes);
  if (type.id == TypeId::kBoolean) return out.Raw(bytes);
  if (type.id == TypeId::kDecimal) {
    Check(bytes.size() <= BytesOfDecimal(type));
    out.Raw(std::string(BytesOfDecimal(type) - bytes.size(),
                        IntegerOfBytes(bytes) < 0 ? '\xFF' : '\0'));
    return out.Raw(bytes);
  }
  out.Long(static_cast<int64_t>(std::get<Int128>(ScalarOfBytes(type, bytes).value_or(Scalar())) /
                                ScalarUnit(type)));
}

void EncodeMetrics(const MetricsField& map, const Metrics& metrics, Encoder& out) {
  const auto all = metrics.All(map.kind);
  out.Present(true);
  if (!all.empty()) out.Long(std::ssize(all));
  for (const auto& [field, bytes] : all) {
    out.Long(field.value);
    map.is_bound() ? out.Bytes(bytes) : out.Long(Metrics::CountIn(bytes));
  }
  out.Long(0);
}

void EncodeEntry(const ManifestEntry& entry, const std::vector<Type>& types, Encoder& out) {
  out.Long(static_cast<int64_t>(entry.status));
  for (const int64_t number : {entry.snapshot_id, entry.sequence, entry.sequence}) {
    out.Present(true);
    out.Long(number);
  }
  out.Long(static_cast<int64_t>(entry.content));
  out.Bytes(entry.path);
  out.Bytes(entry.format);
  for (size_t place = 0; place < types.size(); ++place) {
    const auto& value = entry.partition.at(place).second;
    if (out.Present(value.has_value())) EncodePartitionValue(types[place], value.value_or(""), out);
  }
  out.Long(entry.rows);
  out.Long(entry.size_bytes);
  for (const MetricsField& map : kMetricsFields) EncodeMetrics(map, entry.metrics, out);
  if (out.Present(!entry.only_data_file.empty())) out.Bytes(entry.only_data_file);
}

ManifestFile::PartitionSummary SummarizeField(const Manifest& manifest, size_t place, Type type) {
  ValueRange all{.may_be_null = false, .may_be_ordinary = false};
  for (const ManifestEntry& entry : manifest.entries) {
    const auto& value = entry.partition.at(place).second;
    Include(all, RangeOf(value ? ScalarOfBytes(type, *value) : std::nullopt));
  }
  return {all.may_be_null, all.min ? BytesOfScalar(type, *all.min) : std::nullopt,
          all.max ? BytesOfScalar(type, *all.max) : std::nullopt};
}

std::string ListSchema() {
  const Json summary = RecordOf(
      "r508",
      {Field("contains_null", 509, "boolean"), OptionalField("contains_nan", 518, "boolean"),
       OptionalField("lower_bound", 510, "bytes"), OptionalField("upper_bound", 511, "bytes")});
  return TextOfJson(
      RecordOf("manifest_file",
               {Field("manifest_path", 500, "string"), Field("manifest_length", 501, "long"),
                Field("partition_spec_id", 502, "int"), Field("content", 517, "int"),
                Field("sequence_number", 515, "long"), Field("min_sequence_number", 516, "long"),
                Field("added_snapshot_id", 503, "long"), Field("added_files_count", 504, "int"),
                Field("existing_files_count", 505, "int"), Field("deleted_files_count", 506, "int"),
                Field("added_rows_count", 512, "long"), Field("existing_rows_count", 513, "long"),
                Field("deleted_rows_count", 514, "long"),
                OptionalField("partitions", 507,
                              {{"type", "array"}, {"items", summary}, {"element-id", 508}})}));
}

void EncodeManifestFile(const ManifestFile& file, Encoder& out) {
  out.Bytes(file.path);
  for (const int64_t number :
       {file.size_bytes.value_or(0), file.spec_id, int64_t{file.has_deletes ? 1 : 0}, file.sequence,
        file.min_sequence, file.snapshot_id, file.added.files, file.existing.files,
        file.deleted.files, file.added.rows, file.existing.rows, file.deleted.rows})
    out.Long(number);
  out.Present(true);
  if (!file.partitions.empty()) out.Long(std::ssize(file.partitions));
  for (const auto& [has_null, lower, upper] : file.partitions) {
    out.Raw(std::string(1, has_null ? '\1' : '\0'));
    out.Present(true);
    out.Raw(std::string(1, '\0'));  // No partition of ours is a NaN.
    for (const auto* bound : {&lower, &upper}) {
      if (out.Present(bound->has_value())) out.Bytes(bound->value_or(""));
    }
  }
  out.Long(0);
}

}  // namespace

std::string WriteManifest(const ManifestLayout& layout, const Manifest& manifest) {
  const std::vector<Type> types = PartitionTypes(layout);
  const PartitionSpec spec = WithPlainNames(layout.spec);
  Encoder records;
  for (const ManifestEntry& entry : manifest.entries) EncodeEntry(entry, types, records);
  avro::Header header = manifest.header;
  header.insert({{"format-version", "2"},
                 {"content", layout.has_deletes ? "deletes" : "data"},
                 {"schema", TextOfJson(JsonOfSchema(layout.schema))},
                 {"schema-id", std::to_string(layout.schema.id)},
                 {"partition-spec", TextOfJson(JsonOfSpec(spec)["fields"])},
                 {"partition-spec-id", std::to_string(spec.id)}});
  return avro::WriteContainer(EntrySchema(spec, types), std::move(header),
                              std::ssize(manifest.entries), records);
}

ManifestFile SummarizeManifest(const ManifestLayout& layout, const Manifest& manifest) {
  using enum ManifestEntry::Status;
  ManifestFile file{
      .spec_id = layout.spec.id, .has_deletes = layout.has_deletes, .min_sequence = INT64_MAX};
  for (const ManifestEntry& entry : manifest.entries) {
    ManifestFile::Count& live = entry.status == kAdded ? file.added : file.existing;
    ManifestFile::Count& count = entry.status == kDeleted ? file.deleted : live;
    ++count.files;
    count.rows += entry.rows;
    file.min_sequence = std::min(file.min_sequence, entry.sequence);
  }
  for (size_t place = 0; const Type type : PartitionTypes(layout))
    file.partitions.push_back(SummarizeField(manifest, place++, type));
  return file;
}

std::string WriteManifestList(const TableSnapshot& snapshot,
                              const std::vector<const ManifestFile*>& manifests) {
  static const std::string kSchema = ListSchema();
  Encoder records;
  for (const ManifestFile* file : manifests) EncodeManifestFile(*file, records);
  return avro::WriteContainer(
      kSchema,
      {{"format-version", "2"},
       {"snapshot-id", std::to_string(snapshot.id)},
       {"parent-snapshot-id", snapshot.parent ? std::to_string(*snapshot.parent) : "null"},
       {"sequence-number", std::to_string(snapshot.sequence)}},
      std::ssize(manifests), records);
}

}  // namespace lochan::formats::iceberg
