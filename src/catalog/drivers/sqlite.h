#pragma once

#include <memory>
#include <optional>
#include <string>

#include "catalog/driver.h"

namespace lochan {

// A catalog in a SQLite file. A new one uses WAL mode on a local disk, and a rollback journal on a
// network drive, where WAL's shared memory does not work. A writer that gives `journal_mode` sets
// that instead, on an existing catalog too.
std::unique_ptr<Backend> MakeSqliteBackend(std::string path, bool read_only,
                                           std::optional<std::string> journal_mode = {});

// Unlike opening the file to look, this keeps the locks that SQLite holds on it in this process.
bool IsSqliteFile(const std::string& path);

}  // namespace lochan
