#pragma once

#include "formats/iceberg/metadata.h"
#include "formats/outside_schema.h"

namespace lochan::formats::iceberg {

// A field's stored name is its id.
OutsideSchema OutsideSchemaOf(const TableMetadata& table, int64_t schema_id);

}  // namespace lochan::formats::iceberg
