#pragma once

#include <string_view>

#include "catalog/session.h"
#include "core/definitions.h"

namespace lochan {

// In one round trip, however many tables there are. Ends the session.
Definitions LoadDefinitions(Session& session, SnapshotId snapshot, std::string_view data_path);

// One table's columns at a snapshot, without their tags.
Statement SelectColumns(ObjectId table, SnapshotId snapshot);
Columns ReadColumns(const Rows& rows);

}  // namespace lochan
