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

// All the files under a folder, whatever their kind.
std::vector<OpenFileInfo> ListAllFiles(FileSystem& files, const std::string& folder);

// A lake's files never change, so a store need not be asked about them.
OpenFileInfo UnchangingFile(const std::string& path, int64_t size_bytes);

// For work on many files in that place, which mostly waits if it is a store.
size_t ThreadsForFiles(ClientContext& context, const std::string& path);

struct FileFacts {
  int64_t size_bytes = 0;
  Instant modified_at;
  std::string version;  // It tells the file from an earlier one of that name.
};
// Empty if it is not there. A store is asked only what its listing did not say.
std::optional<FileFacts> LookAtFile(ClientContext& context, const OpenFileInfo& file);

// Null if there is no such file. It goes by no cache.
unique_ptr<FileHandle> OpenIfThere(ClientContext& context, const std::string& path);

void ReadInBlocks(ClientContext& context, FileHandle& file,
                  const std::function<void(std::span<char>)>& take);

// Empty if it is not there. A larger one is kInvalid, with a message that goes on from its name.
std::optional<std::string> ReadSmallFile(ClientContext& context, const std::string& path,
                                         size_t most_bytes);

// Durably, and so that `to` is never there in part. It replaces what is there. False, with nothing
// done, if `from` is missing; kCorrupt if it does not have the checksum.
[[nodiscard]] bool CopyWholeFile(ClientContext& context, const std::string& from,
                                 const std::string& to, std::optional<uint64_t> checksum);

// Gives a new file of the transaction's the same bytes, and then `ending`: by a hard link, or a
// copy that the file system or the store makes, if it can, and else by a copy through this process.
void LinkWholeFile(ClientContext& context, NewFiles& made, const std::string& from,
                   const std::string& to, std::string_view ending);
// The same for a file from outside the lake that its owner never changes.
void LinkUnchangingFile(ClientContext& context, NewFiles& made, const std::string& from,
                        const std::string& to);

}  // namespace lochan::engine
