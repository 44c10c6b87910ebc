#pragma once

#include <string>

#include "cli/import/csv_reader.h"
#include "cli/import/options.h"

namespace lochan::cli {

// Finds the delimiter and the header from the first rows. Leaves a note on the file for any lines
// that it passes over, and for a header that looks like data.
CsvDialect DetectDialect(InputFile& file, const std::string& encoding, const TextOptions& options);

}  // namespace lochan::cli
