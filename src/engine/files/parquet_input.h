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
void DropFromCache(ClientContext& context, const std::string& path, idx_t first_byte = 0,
                   idx_t end_byte = INT64_MAX);

// The position of the top-level column that has the field id.
std::optional<idx_t> FindColumn(const ParquetReader& reader, FieldId field);

// Has the reader give the column, and says where it will be in each chunk.
idx_t SelectColumn(ParquetReader& reader, ColumnIndex column);

// Of those that have any.
std::vector<int64_t> RowsOfGroups(const ParquetReader& reader);

// For one pass through the row groups that start in [first, end). While it lasts, DuckDB's cache
// has what one request to a store could fetch of them. Afterwards it has nothing of them.
class ReadAhead {
 public:
  ReadAhead(ClientContext& context, ParquetReader& reader, int64_t first, int64_t end);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

 private:
  ClientContext& context_;
  std::string path_;
  int64_t first_byte_ = INT64_MAX;
  int64_t end_byte_ = 0;
  BufferHandle pinned_;
};

// Reads the row groups that start at a position in [first, end), on one thread.
class ParquetRows {
 public:
  ParquetRows(ClientContext& context, ParquetReader& reader, int64_t first = 0,
              int64_t end = INT64_MAX);

  // Fills `chunk` with the next rows that pass the reader's filters. False at the end.
  bool Next(DataChunk& chunk);

 private:
  ClientContext& context_;
  ParquetReader& reader_;
  std::vector<idx_t> groups_;
  size_t groups_begun_ = 0;
  bool is_within_group_ = false;
  ParquetReaderScanState state_;
};

}  // namespace lochan::engine
