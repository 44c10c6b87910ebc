#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cli/import/input_file.h"
#include "cli/import/options.h"
#include "lochan/connection.h"

namespace lochan::cli {

// The rows of one file. Errors from the lake do not name the file; the caller adds that.
class Source {
 public:
  virtual ~Source() = default;

  // The type is empty for a column that holds no value.
  virtual std::vector<ResultColumn> Columns(Connection& connection) = 0;

  // Leaves a note on the file for each column that is text where the user may expect otherwise.
  virtual void ExplainTextColumns() {}

  // `targets` has the table's column for each of Columns. Throws if a value would change.
  virtual int64_t Insert(Connection& connection, const TableName& table,
                         const std::vector<ResultColumn>& targets) = 0;
};

// Each keeps the reference. A text file is read through, so a malformed one fails here.
std::unique_ptr<Source> OpenSource(InputFile& file, const TextOptions& options);
std::unique_ptr<Source> OpenParquet(const InputFile& file);
std::unique_ptr<Source> OpenText(InputFile& file, const TextOptions& options);

}  // namespace lochan::cli
