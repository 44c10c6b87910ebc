#pragma once

#include <span>

#include "catalog/commit/draft.h"
#include "core/definitions.h"
#include "core/options.h"

namespace lochan {

// Whether the edit starts a new entry in `ducklake_schema_versions`, and so a new table for
// inlined rows.
bool StartsTableVersion(const Edit<Table>& edit);

// `after` is the state that the edits lead to.
void WriteDefinitions(const DefinitionEdits& edits, const Definitions& after, Draft& draft);

// Takes options whose scope ids are real.
Statements WriteOptions(std::span<const Option> options);

}  // namespace lochan
