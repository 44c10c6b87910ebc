#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "catalog/driver.h"
#include "catalog/read/mappings.h"
#include "core/contents.h"

// The catalog's rows for data files and delete files.
namespace lochan {

inline constexpr std::string_view kDataFileColumns =
    "data_file_id, path, path_is_relative, file_format, record_count, file_size_bytes, "
    "footer_size, "
    "encryption_key, begin_snapshot, end_snapshot, partial_max, row_id_start, partition_id, "
    "mapping_id";
inline constexpr std::string_view kDeleteFileColumns =
    "delete_file_id, path, path_is_relative, format, delete_count, file_size_bytes, footer_size, "
    "encryption_key, begin_snapshot, end_snapshot, partial_max, data_file_id";

// `mapping_rows` are those of SelectMappings().
std::vector<DataFile> ReadDataFiles(const Rows& rows, const Rows& mapping_rows);
// By the data file that they delete from.
std::map<FileId, std::vector<DeleteFile>> ReadDeleteFiles(const Rows& rows);

// Of the table's files from that id on.
Statement SelectPartitionValues(ObjectId table, FileId from);
std::map<FileId, PartitionValues> ReadPartitionValues(const Rows& rows);

// Removes every row about the data files, but not those of their delete files.
Statements ForgetDataFiles(ObjectId table, std::span<const FileId> files);

Statement SelectInlinedDeletions(ObjectId table, SnapshotId snapshot);
// By data file, each normalized.
std::map<FileId, std::vector<Deletion>> ReadInlinedDeletions(const Rows& rows);

}  // namespace lochan
