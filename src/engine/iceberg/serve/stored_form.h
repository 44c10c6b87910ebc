#pragma once

#include <vector>

#include "core/contents.h"
#include "engine/duckdb.h"
#include "formats/iceberg/names.h"

namespace lochan::engine {

// Whether Iceberg's readers find in a file, as it lies, the values that the lake does.
struct StoredForm {
  bool fits = false;
  // If so, only with these columns' values in the manifest, since the lake has them from the path.
  std::vector<FieldId> from_path;
  // The bounds of such a DOUBLE column are those of FLOATs, as text.
  bool has_narrow_floats = false;
  // Java compares them as signed numbers, and so skips row groups that have the one it seeks.
  bool has_uuids = false;
};

// `reader` has the file's own field ids, and is left with the lake's. `served` are the table's
// columns in Iceberg's types.
StoredForm InspectStoredForm(const Table& table, const Columns& served,
                             const formats::iceberg::TableNames& names, const DataFile& file,
                             ParquetReader& reader);

}  // namespace lochan::engine
