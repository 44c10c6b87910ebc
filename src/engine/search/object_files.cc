#include "engine/search/object_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "duckdb/storage/object_cache.hpp"
#include "engine/errors.h"
#include "engine/files/whole_files.h"

namespace lochan::engine {
namespace {

struct CachedDirectory final : public ObjectCacheEntry {
  explicit CachedDirectory(search::Object opened) : object(std::move(opened)) {}

  static string ObjectType() { return "lochan_index_directory"; }
  string GetObjectType() override { return ObjectType(); }
  optional_idx GetEstimatedCacheMemory() const override {
    return object.directory->BytesInMemory();
  }

  search::Object object;
};

std::string CacheKeyOf(const IndexObject& record) { return "lochan index:" + record.name; }

[[noreturn]] void FailOnScratch() {
  throw Error(ErrorKind::kUnavailable,
              "Cannot use a temporary file for the index: {}. Set TMPDIR to a folder with room",
              std::generic_category().message(errno));
}

std::shared_ptr<FILE> MakeScratchFile() {
  const char* folder = std::getenv("TMPDIR");
  std::string path =
      std::format("{}/lochan-XXXXXX", folder != nullptr && *folder != '\0' ? folder : "/var/tmp");
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) FailOnScratch();
  unlink(path.c_str());
  FILE* file = fdopen(descriptor, "w+");
  if (file == nullptr) FailOnScratch();
  return {file, std::fclose};
}

}  // namespace

ObjectFile::ObjectFile(ClientContext& context, const Lake& lake, const IndexObject& record)
    : context_(context), record_(record), path_(record.path.Under(lake.data_path())) {}

std::string ObjectFile::Read(const search::Extent& extent) try {
  if (context_.interrupted) throw InterruptException();
  if (!handle_) {
    FileOpenFlags flags = FileFlags::FILE_FLAGS_READ | FileFlags::FILE_FLAGS_NULL_IF_NOT_EXISTS;
    // Or httpfs would ask for a MiB each time.
    if (!IsLocalPath(path_)) flags |= FileFlags::FILE_FLAGS_DIRECT_IO;
    handle_ = FileSystem::GetFileSystem(context_).OpenFile(
        UnchangingFile(path_, record_.size_bytes), flags);
  }
  if (!handle_) throw Error(ErrorKind::kCorrupt, "The index object is missing");
  if (extent.offset < 0 || extent.bytes < 0 ||
      std::cmp_greater(extent.end(), handle_->GetFileSize()))
    throw Error(ErrorKind::kCorrupt, "The index object is cut short");
  std::string bytes(extent.bytes, '\0');
  handle_->Read(bytes.data(), bytes.size(), extent.offset);
  return bytes;
} catch (const Exception& error) {
  const ErrorData data(error);
  if (data.Type() == ExceptionType::INTERRUPT) throw;
  const auto status = data.ExtraInfo().find("status_code");
  const bool is_lost =
      status != data.ExtraInfo().end() && (status->second == "404" || status->second == "416");
  throw Error(is_lost ? ErrorKind::kCorrupt : ErrorKind::kUnavailable,
              "Cannot read the index object: {}", MessageOf(data));
}

search::Object ObjectFile::Open() {
  constexpr int64_t kMostBytes = int64_t{64} << 20U;
  const int64_t bytes = std::clamp<int64_t>(record_.directory_bytes, 0, kMostBytes);
  const search::Extent extent{std::max<int64_t>(record_.size_bytes, 0) - bytes, bytes};
  search::Object object = search::Object::Open({record_.name, record_.key}, extent, Read(extent));
  ObjectCache::GetObjectCache(context_).Put(CacheKeyOf(record_),
                                            make_shared_ptr<CachedDirectory>(object));
  return object;
}

std::optional<search::Object> ObjectFile::FindInCache(ClientContext& context,
                                                      const IndexObject& record) {
  const auto entry = ObjectCache::GetObjectCache(context).Get<CachedDirectory>(CacheKeyOf(record));
  return entry ? std::optional(entry->object) : std::nullopt;
}

void WriteObjectFile(ClientContext& context, Lake& lake, IndexObject& record,
                     std::span<const search::MergeInput> inputs,
                     std::vector<search::CoveredFile> files) {
  FileSystem& system = FileSystem::GetFileSystem(context);
  const std::string path = record.path.Under(lake.data_path());
  NewFiles made(*context.db, lake.environment());
  unique_ptr<FileHandle> handle;
  made.Create(system, path, [&] {
    handle =
        system.OpenFile(path, FileFlags::FILE_FLAGS_WRITE | FileFlags::FILE_FLAGS_FILE_CREATE_NEW);
  });
  const auto write = [&](std::string_view bytes) {
    if (context.interrupted) throw InterruptException();
    handle->Write(const_cast<char*>(bytes.data()), bytes.size());
  };
  const search::Extent directory =
      search::Merge(inputs, std::move(files), write, {record.name, record.key});
  handle->Close();
  made.Sync(system, path);
  record.size_bytes = directory.end();
  record.directory_bytes = directory.bytes;
}

void Runs::Add(std::string bytes, const search::Extent& directory, search::Seal seal) {
  constexpr size_t kMostInMemory = size_t{16} << 20U;
  search::MergeInput input{search::Object::Open(std::move(seal), directory,
                                                std::string_view(bytes).substr(directory.offset))};
  const std::scoped_lock lock(mutex_);
  if (bytes_in_memory_ + bytes.size() <= kMostInMemory) {
    bytes_in_memory_ += bytes.size();
    input.source = [held = std::make_shared<std::string>(std::move(bytes))](const auto& extent) {
      return held->substr(extent.offset, extent.bytes);
    };
  } else {
    if (!file_) file_ = MakeScratchFile();
    if (std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) != 1 ||
        std::fflush(file_.get()) != 0)
      FailOnScratch();
    input.source = [file = file_, start = file_bytes_](const search::Extent& extent) {
      std::string part(extent.bytes, '\0');
      if (pread(fileno(file.get()), part.data(), part.size(), start + extent.offset) !=
          extent.bytes)
        FailOnScratch();
      return part;
    };
    file_bytes_ += std::ssize(bytes);
  }
  inputs_.push_back(std::move(input));
}

}  // namespace lochan::engine
