#pragma once

#include <span>
#include <vector>

#include "core/contents.h"
#include "engine/files/parquet_output.h"

// Positional delete files, as DeleteFileStore describes them.
namespace lochan::engine {

std::vector<Deletion> ReadDeleteFile(ClientContext& context, const Table& table,
                                     const DeleteFile& file);

DeleteFile WriteDeleteFile(const Destination& destination, const DataFile& from,
                           std::span<const Deletion> deletions, bool dated);

}  // namespace lochan::engine
