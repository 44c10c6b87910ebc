#pragma once

#include "core/pending.h"
#include "engine/files/parquet_output.h"
#include "engine/scan/table_state.h"

namespace lochan::engine {

// Some rows of a table that are exported together: a file's, or all that are inlined.
struct ExportPart {
  TableState state;
  std::string origin;  // It changes whenever the rows or the columns do.
};
std::vector<ExportPart> CutIntoParts(ClientContext& context, const TableState& whole);

struct ExportedPart {
  std::vector<NewFile> files;
  bool is_link = false;
};
// A file is linked if a reader that goes by names would find the part in it, with those `columns`.
ExportedPart ExportPartTo(const Destination& destination, const Columns& columns,
                          const TableState& part);

}  // namespace lochan::engine
