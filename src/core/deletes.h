#pragma once

#include <cstdint>

#include "core/contents.h"

namespace lochan {

// How a commit records new deletions from one data file.
enum class DeleteMethod : uint8_t {
  kEndDataFile,  // No row is left.
  kInline,       // As rows in the catalog.
  // A delete file of plain positions, old and new, which ends the present one if there is one.
  kNewFile,
  // A delete file that dates each position, and replaces the present one outright. It holds the
  // committing snapshot's id, and so is good only for that id.
  kDatedFile,
};

struct DeleteFacts {
  int64_t already_deleted = 0;  // From this file, by any method.
  int64_t newly_deleted = 0;
  bool may_inline = false;   // The commit's deletions from the table are few enough.
  bool id_is_known = false;  // No other commit has come between yet.
};

DeleteMethod ChooseDeleteMethod(const FileEntry& entry, const DeleteFacts& facts);

}  // namespace lochan
