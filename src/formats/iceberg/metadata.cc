#include "formats/iceberg/metadata.h"

#include <algorithm>

#include "core/error.h"
#include "formats/codecs.h"
#include "formats/iceberg/metadata_json.h"

namespace lochan::formats::iceberg {
namespace {

template <typename Part>
const Part& PartWith(const std::vector<Part>& parts, int64_t id, const char* noun) {
  const auto found = std::ranges::find(parts, id, &Part::id);
  if (found == parts.end()) throw Error(ErrorKind::kInvalid, "the table has no {} {}", noun, id);
  return *found;
}

template <typename Read>
auto ReadEach(const Json& object, const char* key, const Read& read) {
  std::vector<decltype(read(object))> parts;
  for (const Json& part : ListAt(object, key)) parts.push_back(read(part));
  return parts;
}

template <typename Parts, typename Write>
Json WriteEach(const Parts& parts, const Write& write) {
  Json list = Json::array();
  for (const auto& part : parts) list.push_back(write(part));
  return list;
}

// Format v1 may have only the present schema and spec.
void ReadDefinition(const Json& json, TableMetadata& table) {
  table.schemas = ReadEach(json, "schemas", SchemaOfJson);
  if (table.schemas.empty()) table.schemas = {SchemaOfJson(RequireKey(json, "schema"))};
  table.schema_id = MaybeIntegerAt(json, "current-schema-id").value_or(table.schemas.back().id);
  table.specs = ReadEach(json, "partition-specs", SpecOfJson);
  if (table.specs.empty()) table.specs = {SpecOfJson({{"fields", ListAt(json, "partition-spec")}})};
  table.spec_id = MaybeIntegerAt(json, "default-spec-id").value_or(table.specs.back().id);
  table.sort_orders = ReadEach(json, "sort-orders", SortOrderOfJson);
  table.sort_order_id = MaybeIntegerAt(json, "default-sort-order-id").value_or(0);
  table.SchemaWith(table.schema_id);
  table.SpecWith(table.spec_id);
}

void ReadHistory(const Json& json, TableMetadata& table) {
  table.snapshots = ReadEach(json, "snapshots", SnapshotOfJson);
  table.snapshot_id = MaybeIntegerAt(json, "current-snapshot-id");
  if (table.snapshot_id == -1) table.snapshot_id.reset();
  table.log = ReadEach(json, "snapshot-log", [](const Json& entry) {
    return std::pair(IntegerAt(entry, "timestamp-ms"), IntegerAt(entry, "snapshot-id"));
  });
  if (const Json* refs = FindKey(json, "refs")) {
    for (const auto& [name, ref] : refs->items())
      table.refs[name] = {IntegerAt(ref, "snapshot-id"), TextAt(ref, "type") == "tag"};
  }
  if (const auto main = table.refs.extract(kMainBranch)) table.snapshot_id = main.mapped().snapshot;
  if (table.snapshot_id && table.FindSnapshot(table.snapshot_id) == nullptr)
    throw Error(ErrorKind::kInvalid, "its current snapshot is not among its snapshots");
}

Json JsonOfSortOrder(const SortOrder& order) {
  const auto write = [](const SortField& field) {
    return Json{{"source-id", field.source.value},
                {"transform", field.transform},
                {"direction", field.descending ? "desc" : "asc"},
                {"null-order", field.nulls_first ? "nulls-first" : "nulls-last"}};
  };
  return {{"order-id", order.id}, {"fields", WriteEach(order.fields, write)}};
}

Json JsonOfSnapshot(const TableSnapshot& snapshot) {
  Json json = {{"snapshot-id", snapshot.id},
               {"sequence-number", snapshot.sequence},
               {"timestamp-ms", snapshot.millis},
               {"manifest-list", snapshot.manifest_list},
               {"summary", snapshot.summary}};
  if (snapshot.parent) json["parent-snapshot-id"] = *snapshot.parent;
  if (snapshot.schema_id) json["schema-id"] = *snapshot.schema_id;
  return json;
}

}  // namespace

PartitionSpec SpecOfJson(const Json& json) {
  int64_t next_id = kFirstPartitionFieldId;
  return {MaybeIntegerAt(json, "spec-id").value_or(0),
          ReadEach(json, "fields", [&](const Json& field) {
            return PartitionField{{IntegerAt(field, "source-id")},
                                  MaybeIntegerAt(field, "field-id").value_or(next_id++),
                                  TextAt(field, "name"),
                                  TextAt(field, "transform")};
          })};
}

Json JsonOfSpec(const PartitionSpec& spec) {
  const auto write = [](const PartitionField& field) {
    return Json{{"source-id", field.source.value},
                {"field-id", field.id},
                {"name", field.name},
                {"transform", field.transform}};
  };
  return {{"spec-id", spec.id}, {"fields", WriteEach(spec.fields, write)}};
}

SortOrder SortOrderOfJson(const Json& json) {
  return {MaybeIntegerAt(json, "order-id").value_or(0),
          ReadEach(json, "fields", [](const Json& field) {
            return SortField{{IntegerAt(field, "source-id")},
                             TextAt(field, "transform"),
                             TextAt(field, "direction") == "desc",
                             TextAt(field, "null-order") == "nulls-first"};
          })};
}

TableSnapshot SnapshotOfJson(const Json& json) {
  const bool has_no_list = FindKey(json, "manifests") != nullptr && !json.contains("manifest-list");
  return {IntegerAt(json, "snapshot-id"),
          MaybeIntegerAt(json, "parent-snapshot-id"),
          MaybeIntegerAt(json, "sequence-number").value_or(0),
          IntegerAt(json, "timestamp-ms"),
          MaybeIntegerAt(json, "schema-id"),
          has_no_list ? "" : TextAt(json, "manifest-list"),
          ReadEach(json, "manifests", [](const Json& path) { return AsText(path, "manifests"); }),
          TextMapAt(json, "summary")};
}

std::string TableSnapshot::operation() const {
  const auto found = summary.find("operation");
  return found == summary.end() ? "" : found->second;
}

const TableSchema& TableMetadata::SchemaWith(int64_t id) const {
  return PartWith(schemas, id, "schema");
}

const PartitionSpec& TableMetadata::SpecWith(int64_t id) const {
  return PartWith(specs, id, "partition spec");
}

const SortOrder& TableMetadata::SortOrderWith(int64_t id) const {
  return PartWith(sort_orders, id, "sort order");
}

const TableSnapshot* TableMetadata::FindSnapshot(std::optional<int64_t> id) const {
  const auto found = std::ranges::find(snapshots, id, &TableSnapshot::id);
  return found == snapshots.end() ? nullptr : &*found;
}

int64_t TableMetadata::LastPartitionId() const {
  int64_t last = kFirstPartitionFieldId - 1;
  for (const PartitionSpec& spec : specs) {
    for (const PartitionField& field : spec.fields) last = std::max(last, field.id);
  }
  return last;
}

TableMetadata ParseMetadata(std::string_view bytes) {
  const Json json = bytes.starts_with("\x1F\x8B")
                        ? ParseJson(Decompress(Codec::kGzip, bytes, kMostMetadataBytes))
                        : ParseJson(bytes);
  TableMetadata table{.format_version = IntegerAt(json, "format-version")};
  if (table.format_version != 1 && table.format_version != 2) {
    throw Error(ErrorKind::kUnsupported, "it is of format v{}, and Lochan reads v1 and v2",
                table.format_version);
  }
  table.uuid = MaybeTextAt(json, "table-uuid").value_or("");
  table.location = TextAt(json, "location");
  table.last_column_id = MaybeIntegerAt(json, "last-column-id").value_or(0);
  table.properties = TextMapAt(json, "properties");
  ReadDefinition(json, table);
  ReadHistory(json, table);
  return table;
}

std::string TextOfMetadata(const TableMetadata& table) {
  const TableSnapshot* current = table.FindSnapshot(table.snapshot_id);
  const auto write_entry = [](const std::pair<int64_t, int64_t>& entry) {
    return Json{{"timestamp-ms", entry.first}, {"snapshot-id", entry.second}};
  };
  Json json = {{"format-version", 2},
               {"table-uuid", table.uuid},
               {"location", table.location},
               {"last-sequence-number", current != nullptr ? current->sequence : 0},
               {"last-updated-ms", current != nullptr ? current->millis : 0},
               {"last-column-id", table.last_column_id},
               {"schemas", WriteEach(table.schemas, JsonOfSchema)},
               {"current-schema-id", table.schema_id},
               {"partition-specs", WriteEach(table.specs, JsonOfSpec)},
               {"default-spec-id", table.spec_id},
               {"last-partition-id", table.LastPartitionId()},
               {"sort-orders", WriteEach(table.sort_orders, JsonOfSortOrder)},
               {"default-sort-order-id", table.sort_order_id},
               {"properties", table.properties},
               {"current-snapshot-id", table.snapshot_id.value_or(-1)},
               {"snapshots", WriteEach(table.snapshots, JsonOfSnapshot)},
               {"snapshot-log", WriteEach(table.log, write_entry)},
               {"refs", Json::object()}};
  auto refs = table.refs;
  if (current != nullptr) refs[kMainBranch] = {current->id, /*is_tag=*/false};
  for (const auto& [name, ref] : refs)
    json["refs"][name] = {{"snapshot-id", ref.snapshot}, {"type", ref.is_tag ? "tag" : "branch"}};
  return TextOfJson(json);
}

}  // namespace lochan::formats::iceberg
