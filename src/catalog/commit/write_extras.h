#pragma once

#include "catalog/commit/draft.h"
#include "core/definitions.h"

// The definitions that have catalog tables of their own, beside tables, views and schemas.
namespace lochan {

// Writes what changed of a table's partitioning and sorting, and says whether anything did.
bool WriteArrangement(ObjectId table, const Edit<Table>& edit, Draft& draft);
bool IsRepartitioned(const Edit<Table>& edit);

void WriteMacro(const Edit<Macro>& edit, const Definitions& after, Draft& draft);

}  // namespace lochan
