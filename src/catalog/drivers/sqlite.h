#pragma once

#include <memory>
#include <string>

#include "catalog/driver.h"

namespace lochan {

// A catalog in a SQLite file. A new one uses WAL mode on a local disk, and a rollback journal on a
// network drive, where WAL's shared memory does not work.
std::unique_ptr<Backend> MakeSqliteBackend(std::string path, bool read_only);

}  // namespace lochan
