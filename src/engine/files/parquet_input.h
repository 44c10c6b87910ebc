#pragma once

#include <memory>
#include <optional>

#include "core/contents.h"
#include "engine/duckdb.h"

namespace lochan::engine {

// Opens a file of a lake, and checks that it is the one that the catalog describes.
shared_ptr<ParquetReader> OpenParquet(ClientContext& context, const Table& table,
                                      const StoredFile& file);
// Without that check.
shared_ptr<ParquetReader> OpenParquetUncounted(ClientContext& context, const Table& table,
                                               const StoredFile& file);

// Frees what DuckDB has cached of a file that will not be read again.
void DropFromCache(ClientContext& context, const std::string& path);

// The position of the top-level column that has the field id.
std::optional<idx_t> FindColumn(const ParquetReader& reader, FieldId field);

// Has the reader give the column, and says where it will be in each chunk.
idx_t SelectColumn(ParquetReader& reader, ColumnIndex column);

// Both pass over the row groups that are empty.
vector<idx_t> GroupsStartingIn(const ParquetReader& reader, int64_t first, int64_t end);
std::vector<int64_t> RowsOfGroups(const ParquetReader& reader);

// Fills `chunk` with the next rows that pass the reader's filters. False at the end.
bool ReadParquet(ClientContext& context, ParquetReader& reader, ParquetReaderScanState& state,
                 DataChunk& chunk);

}  // namespace lochan::engine
