#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/files/new_files.h"

// Files as plain bytes, in any store.
namespace lochan::engine {

// The Parquet and Puffin files under a folder, in order. It follows no link to another.
std::vector<OpenFileInfo> ListLakeFiles(FileSystem& files, const std::string& data_path);

// A lake's files never change, so a store need not be asked about them.
OpenFileInfo UnchangingFile(const std::string& path, int64_t size_bytes);

// Null if there is no such file. It goes by no cache.
unique_ptr<FileHandle> OpenIfThere(ClientContext& context, const std::string& path);

void ReadInBlocks(ClientContext& context, FileHandle& file,
                  const std::function<void(std::span<char>)>& take);

// Durably, and so that `to` is never there in part. It replaces what is there. False, with nothing
// done, if `from` is missing; kCorrupt if it does not have the checksum.
[[nodiscard]] bool CopyWholeFile(ClientContext& context, const std::string& from,
                                 const std::string& to, std::optional<uint64_t> checksum);

// Gives a new file of the transaction's the same bytes, and then `ending`: by a hard link, or a
// copy that the file system or the store makes, if it can, and else by a copy through this process.
void LinkWholeFile(ClientContext& context, NewFiles& made, const std::string& from,
                   const std::string& to, std::string_view ending);

}  // namespace lochan::engine
