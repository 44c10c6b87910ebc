#pragma once

#include "formats/iceberg/metadata.h"
#include "formats/json_fields.h"

// The parts of a table's metadata that requests and manifests have too.
namespace lochan::formats::iceberg {

TableSchema SchemaOfJson(const Json& json);
Json JsonOfSchema(const TableSchema& schema);

PartitionSpec SpecOfJson(const Json& json);
Json JsonOfSpec(const PartitionSpec& spec);

SortOrder SortOrderOfJson(const Json& json);
TableSnapshot SnapshotOfJson(const Json& json);

}  // namespace lochan::formats::iceberg
