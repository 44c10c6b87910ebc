#pragma once

#include "core/definitions.h"

namespace lochan::formats::iceberg {

// The table's columns once a client has made its served ones `wanted`. A column keeps its own type
// and NOT NULL while those are served as the wanted ones. A change that the lake cannot make is
// kUnsupported. Only a table that is left with none of its rows can gain a NOT NULL.
Columns LakeColumnsFor(const Columns& wanted, const Columns& served, const Table& table,
                       bool keeps_rows);

// Numbers the fields from 1 up, as CREATE TABLE does, and gives each old id's new one.
std::map<FieldId, FieldId> Renumber(Columns& columns);

}  // namespace lochan::formats::iceberg
