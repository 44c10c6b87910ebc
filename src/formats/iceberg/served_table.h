#pragma once

#include <map>
#include <optional>
#include <string>

#include "formats/iceberg/metadata.h"

// A lake's table as Iceberg's metadata has it, apart from its snapshots.
namespace lochan::formats::iceberg {

// Those that clients have set on a table or a schema, and its comment.
Properties PropertiesOf(const Tags& tags);
void SetProperties(Tags& tags, Properties properties);

// Where clients keep a table's metadata, and where they put data files. Neither ends with a slash,
// and the second is empty in an export.
struct Locations {
  std::string table;
  std::string data;
};

// A column that cannot be served is kUnsupported.
TableMetadata DescribeTable(const Table& table, const Locations& locations, int64_t schema_id);

// Stores the properties and identifier fields of `wanted`. A property that the server must decide
// is kUnsupported, unless it is as in `served`.
void TakeProperties(const TableMetadata& wanted, const TableMetadata& served, Table& table);

// What a client said of the snapshot that it committed. The lake keeps it with its own.
struct ClientSnapshot {
  int64_t id = 0;
  Properties summary;
};
// Lower ones could be the lake's own.
inline constexpr int64_t kLeastClientSnapshotId = int64_t{1} << 32U;

// To and from `commit_extra_info`, by the tables' UUIDs.
std::string TextOfClientSnapshots(const std::map<std::string, ClientSnapshot>& snapshots);
std::optional<ClientSnapshot> FindClientSnapshot(const std::optional<std::string>& extra_info,
                                                 const std::string& uuid);

// In a snapshot's summary: the lake's snapshot that has its rows.
inline constexpr const char* kLakeSnapshotKey = "lochan.snapshot-id";

}  // namespace lochan::formats::iceberg
