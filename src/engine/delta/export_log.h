#pragma once

#include "engine/attach/transaction.h"

namespace lochan::engine {

struct DeltaExport {
  int64_t version = 0;
  int64_t files_linked = 0;
  int64_t files_written = 0;
  int64_t files_removed = 0;
  int64_t rows = 0;
};

// Makes the folder a Delta table with the state's rows, or gives an earlier export a new version.
// The folder has links or copies, so neither side's cleanup can harm the other.
DeltaExport ExportAsDelta(LakeTransaction& transaction, const std::string& name,
                          const TableState& state, const std::string& path);

}  // namespace lochan::engine
