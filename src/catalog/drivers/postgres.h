#pragma once

#include <map>
#include <memory>
#include <string>

#include "catalog/driver.h"

namespace lochan {

// A catalog in a schema of a PostgreSQL database. `connection` is a libpq connection string or
// URL, and `defaults` gives the libpq keywords that it leaves out.
std::unique_ptr<Backend> MakePostgresBackend(const std::string& connection,
                                             std::map<std::string, std::string> defaults,
                                             std::string schema);

}  // namespace lochan
