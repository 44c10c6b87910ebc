#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "catalog/own/index_objects.h"
#include "core/contents.h"
#include "engine/duckdb.h"
#include "engine/scan/table_state.h"

namespace lochan::engine {

// A Parquet file that an index may cover.
struct IndexableFile {
  FileId id;
  uint64_t fingerprint = 0;
  int64_t size_bytes = 0;
};

IndexableFile IndexableFileOf(const DataFile& file);
// The same for types whose values an index cannot tell apart.
TypeId FormOfValues(const Column& column);
// An object's fingerprints have this mixed in, since a column's id may be given out again after a
// rollback.
uint64_t SaltOf(const Column& column);

// One column of a file, with its deleted rows too. Safe to use from any thread.
class StoredColumn {
 public:
  virtual ~StoredColumn() = default;

  virtual ParquetReader& reader() = 0;
  virtual void ReadGroup(int64_t first_row, const std::function<void(Vector&, idx_t)>& take) = 0;
};

std::unique_ptr<StoredColumn> OpenColumn(ClientContext& context, TableState table, size_t place,
                                         const DataFile& file);

// The files that an index is to cover.
struct Corpus {
  IndexSubject subject;
  bool is_exact = false;
  std::string folder;                // For its objects.
  std::vector<IndexableFile> files;  // By id, and with the column's salt.
  // By its place among those. Safe to call from any thread.
  std::function<std::unique_ptr<StoredColumn>(size_t)> open;
};

class LakeTransaction;

// The table's committed files that are within the ranges.
FileEntries FilesWithin(LakeTransaction& transaction, const std::shared_ptr<const Table>& table,
                        std::span<const std::optional<TimeRange>> ranges);
Corpus CorpusOf(ClientContext& context, const std::shared_ptr<const Table>& table,
                const IndexDefinition& index, FileEntries files);

}  // namespace lochan::engine
