#pragma once

#include "core/pending.h"
#include "engine/duckdb.h"
#include "formats/iceberg/manifest.h"

namespace lochan::engine {

// One that is missing, or not as the entry says, is kInvalid.
shared_ptr<ParquetReader> OpenClientFile(ClientContext& context,
                                         const formats::iceberg::ManifestEntry& entry);

// Describes a data file that a client has written, as one of the table's with that stored path.
// Beyond the footer it reads only the columns that need it: those whose type is narrower in the
// lake, NOT NULL ones that the footer does not vouch for, and partition keys that its bounds do not
// settle. A file that the table could not hold is kInvalid.
NewFile InspectClientFile(ClientContext& context, const Table& table,
                          const formats::iceberg::ManifestEntry& entry, StoredPath path);

}  // namespace lochan::engine
