#pragma once

#include <string>

#include "core/contents.h"
#include "engine/duckdb.h"

namespace lochan::engine {

struct ParquetEnding {
  std::string bytes;  // A footer, its length and the closing mark.
  int64_t footer_bytes = 0;
};

// Readers go by a Parquet file's last footer. So with this appended, the file has the same pages
// and rows but lacks a top-level column, which must not be nested.
ParquetEnding EndingWithoutColumn(ClientContext& context, const ParquetReader& reader,
                                  const StoredFile& file, idx_t column);
// The same for one that lacks the bounds of its UUID columns.
ParquetEnding EndingWithoutUuidBounds(ClientContext& context, const ParquetReader& reader,
                                      const StoredFile& file);

}  // namespace lochan::engine
