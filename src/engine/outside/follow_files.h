#pragma once

#include "engine/outside/adopt_file.h"

namespace lochan::engine {

// What gives a table the rows of a source.
struct FollowedFiles {
  void ApplyTo(LakeTransaction& transaction, const Table& table);

  std::vector<FileAdopter::Adopted> added;
  std::set<FileId> ended;
  std::map<FileId, std::vector<int64_t>> deleted;  // From files that stay.
  TableContents ended_inlined;
  int64_t kept_rows = 0;
};

// `held` is the table as it is. If it has just the rows of `earlier`, a version of the source, then
// files that upkeep has merged can stay.
FollowedFiles FollowFiles(ClientContext& context, const FileAdopter& adopter,
                          const OutsideTable& source, const OutsideTable* earlier,
                          const TableState& held);

}  // namespace lochan::engine
