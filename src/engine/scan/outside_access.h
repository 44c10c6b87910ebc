#pragma once

#include <optional>

#include "core/contents.h"
#include "engine/duckdb.h"

namespace lochan::engine {

// How a scan reaches the files of a table in another format. Safe to use from any thread.
class OutsideAccess {
 public:
  virtual ~OutsideAccess() = default;

  // Its columns have the table's field ids, and it leaves out deleted rows if `file` has any.
  virtual shared_ptr<ParquetReader> Open(ClientContext& context, const FileEntry& file) const = 0;
  // The value in every row of the file, if the column is one that the table is partitioned by.
  virtual std::optional<Value> ConstantOf(ClientContext& context, const FileEntry& file,
                                          const Column& column) const = 0;
};

}  // namespace lochan::engine
