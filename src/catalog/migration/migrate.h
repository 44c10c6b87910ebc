#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "catalog/session.h"

namespace lochan {

// Of any version of the format. Empty if the catalog names none.
std::optional<std::string> ReadFormatVersion(Session& session);

// True of 0.1 to 0.4, and of the development versions that led to them.
bool CanMigrateFrom(std::string_view version);

// Brings the catalog to the present format, wholly or not at all, unless another process has done
// so. It makes no snapshot and touches no data file.
void Migrate(ConnectionPool& pool, const Patience& patience);

}  // namespace lochan
