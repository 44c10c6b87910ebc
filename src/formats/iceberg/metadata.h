#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/definitions.h"

// A table's metadata file.
namespace lochan::formats::iceberg {

using Properties = std::map<std::string, std::string>;

struct TableSchema {
  int64_t id = 0;
  Columns columns;  // With Iceberg's field ids, and each `doc` as a comment.
  std::vector<FieldId> identifier_fields;

  bool operator==(const TableSchema&) const = default;
};

struct PartitionField {
  FieldId source;
  int64_t id = 0;
  std::string name;
  std::string transform;

  bool operator==(const PartitionField&) const = default;
};
inline constexpr int64_t kFirstPartitionFieldId = 1000;

struct PartitionSpec {
  int64_t id = 0;
  std::vector<PartitionField> fields;

  bool operator==(const PartitionSpec&) const = default;
};

struct SortField {
  FieldId source;
  std::string transform;
  bool descending = false;
  bool nulls_first = false;

  bool operator==(const SortField&) const = default;
};

struct SortOrder {
  int64_t id = 0;
  std::vector<SortField> fields;

  bool operator==(const SortOrder&) const = default;
};

struct TableSnapshot {
  int64_t id = 0;
  std::optional<int64_t> parent;
  int64_t sequence = 0;
  int64_t millis = 0;
  std::optional<int64_t> schema_id;
  std::string manifest_list;
  std::vector<std::string> manifests;  // In place of that, in early tables.
  Properties summary;

  std::string operation() const;
};

struct SnapshotRef {
  int64_t snapshot = 0;
  bool is_tag = true;
};
inline constexpr const char* kMainBranch = "main";

struct TableMetadata {
  int64_t format_version = 2;
  std::string uuid;
  std::string location;
  int64_t last_column_id = 0;
  std::vector<TableSchema> schemas;
  int64_t schema_id = 0;
  std::vector<PartitionSpec> specs;
  int64_t spec_id = 0;
  std::vector<SortOrder> sort_orders;
  int64_t sort_order_id = 0;
  Properties properties;
  std::vector<TableSnapshot> snapshots;
  std::optional<int64_t> snapshot_id;
  std::vector<std::pair<int64_t, int64_t>> log;  // When each snapshot became the current one.
  std::map<std::string, SnapshotRef> refs;       // All but the main branch.

  // One that it lacks is kInvalid.
  const TableSchema& SchemaWith(int64_t id) const;
  const PartitionSpec& SpecWith(int64_t id) const;
  const SortOrder& SortOrderWith(int64_t id) const;
  const TableSnapshot* FindSnapshot(std::optional<int64_t> id) const;
  int64_t LastPartitionId() const;
};

inline constexpr size_t kMostMetadataBytes = size_t{256} << 20U;

// Of format v1 or v2, plain or with gzip. What is malformed is kInvalid, and what Lochan does not
// read is kUnsupported. Their messages go on from the file's name.
TableMetadata ParseMetadata(std::string_view bytes);
// Of format v2.
std::string TextOfMetadata(const TableMetadata& metadata);

}  // namespace lochan::formats::iceberg
