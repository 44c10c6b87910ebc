#include "engine/files/whole_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "core/paths.h"
#include "engine/attach/system_environment.h"
#include "engine/errors.h"
#include "engine/files/checksum.h"
#include "engine/files/store_copy.h"

namespace lochan::engine {
namespace {

// Gives the checksum of what it wrote.
uint64_t WriteCopy(ClientContext& context, FileHandle& from, const std::string& to,
                   std::string ending = {}) {
  SummingFileSystem summing(FileSystem::GetFileSystem(context));
  const auto copy = summing.OpenFile(
      to, FileFlags::FILE_FLAGS_WRITE | FileFlags::FILE_FLAGS_FILE_CREATE_NEW, nullptr);
  ReadInBlocks(context, from, [&](std::span<char> block) {
    summing.Write(*copy, block.data(), std::ssize(block));
  });
  if (!ending.empty()) summing.Write(*copy, ending.data(), std::ssize(ending));
  copy->Close();
  return summing.checksum();
}

bool TryToLink(const std::string& from, const std::string& to) {
  if (linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), AT_SYMLINK_FOLLOW) != 0) return false;
  // With the old time, another process would take it for an old orphan until it is committed.
  return utimensat(AT_FDCWD, to.c_str(), nullptr, 0) == 0 || unlink(to.c_str()) != 0;
}

// Btrfs and XFS share the blocks, and a network drive copies them on its server.
bool TryToCopyInKernel(ClientContext& context, const std::string& from, const std::string& to,
                       idx_t size, std::string_view ending) {
  constexpr idx_t kBytesAtOnce = idx_t{256} << 20U;
  using File = std::unique_ptr<FILE, int (*)(FILE*)>;
  const File source(std::fopen(from.c_str(), "re"), std::fclose);
  File copy(std::fopen(to.c_str(), "we"), std::fclose);
  if (!source || !copy) return false;
  while (size > 0) {
    if (context.interrupted) throw InterruptException();
    const ssize_t copied = copy_file_range(fileno(source.get()), nullptr, fileno(copy.get()),
                                           nullptr, std::min(size, kBytesAtOnce), 0);
    if (copied <= 0) return false;
    size -= copied;
  }
  return write(fileno(copy.get()), ending.data(), ending.size()) == std::ssize(ending) &&
         std::fclose(copy.release()) == 0;
}

void LinkOrCopy(ClientContext& context, NewFiles& made, const std::string& from,
                const std::string& to, std::string_view ending, bool may_link) {
  FileSystem& files = FileSystem::GetFileSystem(context);
  const auto source = OpenIfThere(context, from);
  if (!source) Fail(ErrorKind::kCorrupt, "\"{}\" is missing. Run lochan_repair", from);
  const idx_t size = source->GetFileSize();
  const auto try_locally = [&](const std::string& whole_from, const std::string& whole_to) {
    // This asks DuckDB whether the target may be written at all.
    if (files.FileExists(to)) return false;
    return (may_link && TryToLink(whole_from, whole_to)) ||
           TryToCopyInKernel(context, whole_from, whole_to, size, ending);
  };
  made.Create(files, to, [&] {
    const bool is_done = IsLocalPath(from) && IsLocalPath(to)
                             ? try_locally(files.ExpandPath(from), files.ExpandPath(to))
                             : TryToCopyInStore(context, from, to, size, ending);
    if (!is_done) WriteCopy(context, *source, to, std::string(ending));
  });
  made.Sync(files, to);
}

void ListLocalFiles(FileSystem& files, const std::string& folder,
                    std::vector<OpenFileInfo>& found) {
  // Not a glob, since a folder's name may hold its special characters.
  files.ListFiles(folder, [&](const string& name, bool is_folder) {
    const std::string path = AsFolder(folder) + name;
    if (!is_folder) {
      found.emplace_back(path);
    } else if (!std::filesystem::is_symlink(files.ExpandPath(path))) {
      ListLocalFiles(files, path, found);
    }
  });
}

}  // namespace

std::vector<OpenFileInfo> ListAllFiles(FileSystem& files, const std::string& folder) {
  std::vector<OpenFileInfo> found;
  if (IsLocalPath(folder)) {
    ListLocalFiles(files, folder, found);
  } else {
    for (OpenFileInfo& file : files.GlobFiles(folder + "**", FileGlobOptions::ALLOW_EMPTY))
      found.push_back(std::move(file));
  }
  std::erase_if(found, [&](const OpenFileInfo& file) { return !file.path.starts_with(folder); });
  std::ranges::sort(found, {}, &OpenFileInfo::path);
  return found;
}

std::vector<OpenFileInfo> ListLakeFiles(FileSystem& files, const std::string& data_path) {
  std::vector<OpenFileInfo> found = ListAllFiles(files, data_path);
  std::erase_if(found, [](const OpenFileInfo& file) {
    return !file.path.ends_with(".parquet") && !file.path.ends_with(".puffin");
  });
  return found;
}

OpenFileInfo UnchangingFile(const std::string& path, int64_t size_bytes) {
  OpenFileInfo info(path);
  info.extended_info = make_shared_ptr<ExtendedOpenFileInfo>();
  if (IsLocalPath(path)) return info;
  auto& known = info.extended_info->options;
  known["file_size"] = Value::UBIGINT(size_bytes);
  known["etag"] = Value("");
  known["last_modified"] = Value::TIMESTAMP(timestamp_t(0));
  known["validate_external_file_cache"] = Value::BOOLEAN(false);
  return info;
}

size_t ThreadsForFiles(ClientContext& context, const std::string& path) {
  constexpr size_t kRequestsAtOnce = 16;
  return IsLocalPath(path) ? TaskScheduler::GetScheduler(context).NumberOfThreads()
                           : kRequestsAtOnce;
}

std::optional<FileFacts> LookAtFile(ClientContext& context, const OpenFileInfo& file) {
  using std::chrono::microseconds;
  FileSystem& files = FileSystem::GetFileSystem(context);
  if (IsLocalPath(file.path)) {
    struct stat status{};
    if (stat(files.ExpandPath(file.path).c_str(), &status) != 0) return std::nullopt;
    return FileFacts{status.st_size,
                     Instant(std::chrono::seconds(status.st_mtim.tv_sec) +
                             microseconds(status.st_mtim.tv_nsec / 1000)),
                     // No tool can set this time back.
                     std::format("{}.{}", status.st_ctim.tv_sec, status.st_ctim.tv_nsec)};
  }
  const auto handle =
      files.OpenFile(file, FileFlags::FILE_FLAGS_READ | FileFlags::FILE_FLAGS_NULL_IF_NOT_EXISTS);
  if (!handle) return std::nullopt;
  const int64_t modified = files.GetLastModifiedTime(*handle).value;
  std::string tag = files.GetVersionTag(*handle);
  std::erase(tag, '"');
  return FileFacts{static_cast<int64_t>(handle->GetFileSize()), Instant(microseconds(modified)),
                   tag.empty() ? std::to_string(modified) : tag};
}

unique_ptr<FileHandle> OpenIfThere(ClientContext& context, const std::string& path) {
  try {
    return FileSystem::GetFileSystem(context).OpenFile(
        path, FileFlags::FILE_FLAGS_READ | FileFlags::FILE_FLAGS_NULL_IF_NOT_EXISTS);
  } catch (const std::exception& error) {
    const ErrorData data(error);
    if (data.Type() != ExceptionType::IO && data.Type() != ExceptionType::HTTP) throw;
    Fail(ErrorKind::kUnavailable, "Cannot open \"{}\": {}. Restore access to it", path,
         MessageOf(data));
  }
}

void ReadInBlocks(ClientContext& context, FileHandle& file,
                  const std::function<void(std::span<char>)>& take) {
  constexpr idx_t kBlockBytes = idx_t{8} << 20U;
  const idx_t size = file.GetFileSize();
  std::vector<char> buffer(std::min(size, kBlockBytes));
  for (idx_t done = 0; done < size; done += kBlockBytes) {
    if (context.interrupted) throw InterruptException();
    const auto block = std::span(buffer).first(std::min(size - done, kBlockBytes));
    file.Read(block.data(), block.size(), done);
    take(block);
  }
}

std::optional<std::string> ReadSmallFile(ClientContext& context, const std::string& path,
                                         size_t most_bytes) {
  const auto file = OpenIfThere(context, path);
  if (!file) return std::nullopt;
  if (file->GetFileSize() > most_bytes)
    throw Error(ErrorKind::kInvalid, "it has over {} bytes", most_bytes);
  std::string bytes(file->GetFileSize(), '\0');
  if (!bytes.empty()) file->Read(bytes.data(), bytes.size(), 0);
  return bytes;
}

bool CopyWholeFile(ClientContext& context, const std::string& from, const std::string& to,
                   std::optional<uint64_t> checksum) {
  const auto source = OpenIfThere(context, from);
  if (!source) return false;
  const auto check = [&](uint64_t found) {
    if (found == checksum.value_or(found)) return;
    Fail(ErrorKind::kCorrupt, "\"{}\" is not as it was written. Run lochan_repair on it", from);
  };
  FileSystem& files = FileSystem::GetFileSystem(context);
  if (!IsLocalPath(to)) {
    // A store replaces an object at once, so there is no later moment to refuse.
    if (checksum) check(ChecksumOfFile(context, *source));
    WriteCopy(context, *source, to);
    return true;
  }
  NewFiles made(*context.db, SystemEnvironment());
  // By its ending, what a killed process leaves is an orphan like any other.
  const std::string partial = std::format("{}.{}.part.parquet", to, NewUuid(SystemEnvironment()));
  try {
    made.Create(files, partial, [&] { check(WriteCopy(context, *source, partial)); });
    made.Sync(files, partial);
    files.MoveFile(files.ExpandPath(partial), files.ExpandPath(to));
    made.Sync(files, to);
  } catch (...) {
    made.DiscardRest();
    throw;
  }
  return true;
}

void LinkWholeFile(ClientContext& context, NewFiles& made, const std::string& from,
                   const std::string& to, std::string_view ending) {
  // A file from outside the lake is its owner's to change, so the lake takes a copy.
  LinkOrCopy(context, made, from, to, ending, ending.empty() && IsLakeFileName(FileNameOf(from)));
}

void LinkUnchangingFile(ClientContext& context, NewFiles& made, const std::string& from,
                        const std::string& to) {
  LinkOrCopy(context, made, from, to, /*ending=*/{}, /*may_link=*/true);
}

}  // namespace lochan::engine
