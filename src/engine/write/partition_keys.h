#pragma once

#include "core/definitions.h"
#include "engine/duckdb.h"

namespace lochan::engine {

LogicalType PartitionKeyType(const Table& table, const PartitionKey& key);

// Date parts are those of UTC, so that writers in different zones agree. Buckets are the reference
// extension's, which are Iceberg's for integers, dates, microsecond times, text and blobs.
void ComputePartitionKey(const PartitionKey& key, Vector& column, Vector& result, idx_t count);

}  // namespace lochan::engine
