#pragma once

#include <vector>

#include "engine/attach/transaction.h"
#include "engine/write/group_writer.h"

namespace lochan::engine {

enum class Dating : uint8_t {
  kKeepDates,  // Each row keeps its snapshot, and the files are backdated.
  kStartAnew,  // The files begin with the commit.
};

// Writes the live rows of `source`, in the shape of its table, to new data files. Rows keep their
// ids. It streams, so memory does not grow with the rows, or with the number of files.
std::vector<NewFile> CopyRows(LakeTransaction& transaction, TableState source,
                              const Destination& destination, Placement placement, Dating dating);

}  // namespace lochan::engine
