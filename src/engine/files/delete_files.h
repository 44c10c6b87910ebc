#pragma once

#include <span>
#include <vector>

#include "core/contents.h"
#include "engine/files/parquet_output.h"

// Positional delete files, as DeleteFileStore describes them.
namespace lochan::engine {

std::vector<Deletion> ReadDeleteFile(ClientContext& context, const Table& table,
                                     const DeleteFile& file);

// Each row that was ever deleted from the file, with the first snapshot that says so.
std::vector<Deletion> ReadAllDeletions(ClientContext& context, const Table& table,
                                       const FileHistory& history);

// As Parquet, and with `data_file` in each row.
DeleteFile WritePositions(const Destination& destination, StoredPath path,
                          const std::string& data_file, std::span<const Deletion> deletions,
                          bool dated);

DeleteFile WriteDeleteFile(const Destination& destination, const DataFile& from,
                           std::span<const Deletion> deletions, bool dated);

}  // namespace lochan::engine
