#pragma once

#include <memory>

#include "server/failure.h"
#include "server/sql/row_writer.h"

namespace lochan::server {

// docs/serve.md describes the format, whose last line is one of the two after this.
std::unique_ptr<RowWriter> CellsWriter();
std::string EndOfCells(const std::vector<std::string>& gaps);
std::string EndOfCells(const Failure& failure);

std::unique_ptr<RowWriter> WorkbookWriter();

}  // namespace lochan::server
