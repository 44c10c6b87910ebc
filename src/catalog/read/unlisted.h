#pragma once

#include <optional>

#include "catalog/read/mappings.h"
#include "catalog/read/outline.h"

// Reads the files that an outline leaves out. A merge removes files from every past snapshot, so
// after one they no longer fit what the outline lists, and it has to be read again.
namespace lochan {

class UnlistedReader {
 public:
  // The arguments must outlive it. A snapshot that has been expired is kNotFound.
  UnlistedReader(ConnectionPool& pool, const TableOutline& outline, const Patience& patience);

  // If so, nothing more may be asked.
  bool is_outdated() const { return is_outdated_; }
  const Snapshot& latest() const { return latest_; }

  // In the order of their ids.
  FileEntries Files(const FileChoice& choice);
  FileCensus Census();

 private:
  Session session_;
  const TableOutline& outline_;
  Snapshot latest_;
  bool is_outdated_ = false;
  NameMappings mappings_;
};

}  // namespace lochan
