#include "formats/iceberg/served_table.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "formats/iceberg/names.h"
#include "formats/iceberg/partitioning.h"
#include "formats/iceberg/types.h"
#include "formats/json_fields.h"

namespace lochan::formats::iceberg {
namespace {

// A table's or a schema's tag, and a key of `commit_extra_info`.
constexpr const char* kIcebergKey = "lochan_v1_iceberg";
constexpr const char* kIdentifiersProperty = "lochan.identifier-field-ids";
constexpr const char* kDataPathProperty = "write.data.path";
constexpr size_t kMostStoredBytes = size_t{60} << 10U;

// Without the first, Spark's DROP TABLE … PURGE would delete the files itself.
const Properties& FixedProperties() {
  static const Properties kFixed = {{"gc.enabled", "false"},
                                    {"format-version", "2"},
                                    {"write.format.default", "parquet"},
                                    {"write.delete.format.default", "parquet"}};
  return kFixed;
}

bool IsPathProperty(const std::string& key) {
  return key.starts_with("write.") && (key.ends_with(".path") || key.ends_with(".impl"));
}

SortOrder SortOrderOf(const Table& table) {
  SortOrder order;
  if (!table.sorting) return order;
  for (const SortKey& key : table.sorting->keys) {
    const auto column = std::ranges::find_if(table.columns, [&](const Column& own) {
      return FoldCase(own.name) == FoldCase(Unquote(key.expression)) && !own.type.IsNested();
    });
    if (column == table.columns.end()) break;
    order.fields.push_back({column->id, "identity", key.descending, key.nulls_first});
    order.id = table.sorting->id.IsProvisional() ? 1 : table.sorting->id.value;
  }
  return order;
}

std::vector<FieldId> IdentifiersIn(const std::string& text, const Columns& columns) {
  std::vector<FieldId> fields;
  for (const std::string_view number : SplitOutsideQuotes(text, ',')) {
    const Column* field = FindField(columns, {ParseInteger(number).value_or(-1)});
    if (field == nullptr || field->nullable || field->type.IsNested() || field->type.IsFloat())
      return {};
    fields.push_back(field->id);
  }
  return fields;
}

std::string TextToStore(const Json& json, const char* what) {
  std::string text = TextOfJson(json);
  if (text.size() > kMostStoredBytes)
    throw Error(ErrorKind::kInvalid, "The {} take over {} bytes", what, kMostStoredBytes);
  return text;
}

}  // namespace

Properties PropertiesOf(const Tags& tags) {
  Properties properties;
  try {
    if (const auto stored = tags.find(kIcebergKey); stored != tags.end())
      properties = TextMapAt(ParseJson(stored->second), "properties");
  } catch (const Error&) {
    properties.clear();  // They are only advice to clients.
  }
  if (const auto comment = tags.find(kCommentTag); comment != tags.end())
    properties[kCommentTag] = comment->second;
  return properties;
}

void SetProperties(Tags& tags, Properties properties) {
  tags.erase(kCommentTag);
  tags.erase(kIcebergKey);
  if (auto comment = properties.extract(kCommentTag)) tags.insert(std::move(comment));
  if (!properties.empty())
    tags[kIcebergKey] = TextToStore({{"properties", properties}}, "properties");
}

TableMetadata DescribeTable(const Table& table, const Locations& locations, int64_t schema_id) {
  TableMetadata served{.uuid = table.uuid,
                       .location = locations.table,
                       .last_column_id = table.NextFieldId().value - 1,
                       .schemas = {{schema_id, InServedTypes(table.columns)}},
                       .schema_id = schema_id,
                       .specs = {{}},
                       .sort_orders = {{}},
                       .properties = PropertiesOf(table.tags)};
  if (const auto identifiers = served.properties.extract(kIdentifiersProperty))
    served.schemas[0].identifier_fields = IdentifiersIn(identifiers.mapped(), table.columns);
  if (PartitionSpec spec = SpecOf(table); spec.id != 0) served.specs.push_back(std::move(spec));
  served.spec_id = served.specs.back().id;
  if (SortOrder order = SortOrderOf(table); order.id != 0)
    served.sort_orders.push_back(std::move(order));
  served.sort_order_id = served.sort_orders.back().id;
  // The lake lists the files anew, and each of its own commits makes a client try again.
  served.properties.insert(
      {{"commit.manifest-merge.enabled", "false"}, {"commit.retry.num-retries", "10"}});
  served.properties["gc.enabled"] = "false";
  if (!locations.data.empty()) served.properties[kDataPathProperty] = locations.data;
  return served;
}

void TakeProperties(const TableMetadata& wanted, const TableMetadata& served, Table& table) {
  const Properties stored = PropertiesOf(table.tags);
  Properties taken;
  for (const auto& [key, value] : wanted.properties) {
    const auto own = served.properties.find(key);
    const bool is_as_served = own != served.properties.end() && own->second == value;
    // Clients keep the name mapping in step with the schema, and the lake does so itself.
    if (key == kNameMappingProperty || (is_as_served && !stored.contains(key))) continue;
    const auto fixed = FixedProperties().find(key);
    if (fixed != FixedProperties().end() && fixed->second == FoldCase(value)) continue;
    if (fixed != FixedProperties().end() || IsPathProperty(key) || key.starts_with("encryption.")) {
      throw Error(ErrorKind::kUnsupported,
                  "The property {} cannot be \"{}\". The lake keeps Parquet files of format v2 in "
                  "its own folders, and removes them itself",
                  Excerpt(key, 100), Excerpt(value, 100));
    }
    taken[key] = value;
  }
  std::vector<std::string> identifiers;
  for (const FieldId field : wanted.SchemaWith(wanted.schema_id).identifier_fields)
    identifiers.push_back(std::to_string(field.value));
  taken.erase(kIdentifiersProperty);
  if (!identifiers.empty()) taken[kIdentifiersProperty] = Join(identifiers, ",");
  if (taken != stored) SetProperties(table.tags, std::move(taken));
}

std::string TextOfClientSnapshots(const std::map<std::string, ClientSnapshot>& snapshots) {
  Json tables = Json::object();
  for (auto [uuid, snapshot] : snapshots) {
    // The lake counts for itself.
    std::erase_if(snapshot.summary, [](const auto& entry) {
      return std::ranges::any_of(
          std::array{"total-", "added-", "deleted-", "removed-", "manifests-", "partitions.",
                     "changed-", "entries-", "partition-", "lochan."},
          [&](const char* start) { return entry.first.starts_with(start); });
    });
    tables[uuid] = {{"snapshot-id", snapshot.id}, {"summary", snapshot.summary}};
  }
  return TextToStore({{kIcebergKey, tables}}, "snapshots' summaries");
}

std::optional<ClientSnapshot> FindClientSnapshot(const std::optional<std::string>& extra_info,
                                                 const std::string& uuid) try {
  if (!extra_info || extra_info->find(kIcebergKey) == std::string::npos) return std::nullopt;
  const Json all = ParseJson(*extra_info);
  const Json& own = RequireKey(RequireKey(all, kIcebergKey), uuid.c_str());
  ClientSnapshot snapshot{IntegerAt(own, "snapshot-id"), TextMapAt(own, "summary")};
  return snapshot.id >= kLeastClientSnapshotId ? std::optional(std::move(snapshot)) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;  // Any writer can put any text there.
}

}  // namespace lochan::formats::iceberg
