#pragma once

#include <memory>

#include "core/contents.h"
#include "engine/files/new_files.h"
#include "engine/files/write_options.h"
#include "engine/types/row_facts.h"

namespace lochan::engine {

// Where and how a table's new files are written.
struct Destination {
  ClientContext& context;
  NewFiles& files;
  std::string folder;
  WriteOptions options;
};

// One Parquet file on its way into a lake.
class ParquetOutput {
 public:
  // `destination` and `columns` must outlive it.
  ParquetOutput(const Destination& destination, StoredPath path, const Columns& columns,
                Precautions precautions);

  // Encodes one row group. Several threads may do so at once, and while another appends.
  std::unique_ptr<PreparedRowGroup> Encode(ColumnDataCollection& rows);
  void Append(PreparedRowGroup& group);
  // The file is durable on return. Fills in the size of each column that `stats` has.
  StoredFile Close(StatsByField& stats);

  idx_t bytes_written() const { return writer_->FileSize(); }
  const Precautions& precautions() const { return precautions_; }

 private:
  LogicalType StoredType(const Column& leaf) const;
  ColumnDataCollection ToStoredTypes(ColumnDataCollection& rows) const;

  const Destination& destination_;
  const Columns& columns_;
  Precautions precautions_;
  StoredFile file_;
  vector<LogicalType> stored_types_;
  CopyFunctionFileStatistics written_;
  std::unique_ptr<ParquetWriter> writer_;
};

}  // namespace lochan::engine
