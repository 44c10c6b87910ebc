#pragma once

#include "catalog/session.h"

namespace lochan {

// Drops the table's empty inlined tables, but for its newest, without a snapshot. New rows go only
// to the newest, so the others would stay empty.
void DropSupersededInlinedTables(ConnectionPool& pool, ObjectId table, const Patience& patience);

}  // namespace lochan
