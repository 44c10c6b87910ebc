#pragma once

#include <memory>
#include <string>

#include "catalog/driver.h"

namespace lochan {

enum class SqliteAccess : uint8_t { kRead, kWrite, kCreate };

// Its SQL has `lochan_micros(text)`, the microseconds since 1970 of a stored time.
std::unique_ptr<Driver> ConnectToSqlite(const std::string& path, SqliteAccess access,
                                        const Patience& patience);

}  // namespace lochan
