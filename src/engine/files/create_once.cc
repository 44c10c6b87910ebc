#include "engine/files/create_once.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "core/paths.h"
#include "engine/attach/system_environment.h"
#include "engine/errors.h"
#include "engine/files/s3_object.h"
#include "engine/files/whole_files.h"

namespace lochan::engine {
namespace {

void WriteNewFile(FileSystem& files, const std::string& path, std::string bytes) {
  const auto file =
      files.OpenFile(path, FileFlags::FILE_FLAGS_WRITE | FileFlags::FILE_FLAGS_FILE_CREATE_NEW);
  file->Write(bytes.data(), bytes.size());
  file->Close();
}

bool CreateOnceLocally(ClientContext& context, const std::string& path, std::string_view bytes) {
  FileSystem& files = FileSystem::GetFileSystem(context);
  NewFiles made(*context.db, SystemEnvironment());
  const std::string partial =
      std::format("{}.{}.tmp", FolderOfFile(path), NewUuid(SystemEnvironment()));
  try {
    made.Create(files, partial, [&] { WriteNewFile(files, partial, std::string(bytes)); });
    made.Sync(files, partial);
    // Some file systems have only the one way, and some only the other.
    const bool is_made =
        renameat2(AT_FDCWD, partial.c_str(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) == 0 ||
        (errno != EEXIST && link(partial.c_str(), path.c_str()) == 0);
    if (!is_made && errno != EEXIST) {
      Fail(ErrorKind::kUnavailable, "Cannot write \"{}\": {}", path,
           std::generic_category().message(errno));
    }
    made.Discard(partial);
    if (is_made) made.Sync(files, path);
    return is_made;
  } catch (...) {
    made.DiscardRest();
    throw;
  }
}

}  // namespace

bool CreateOnce(ClientContext& context, const std::string& path, std::string_view bytes) {
  if (IsLocalPath(path)) return CreateOnceLocally(context, path, bytes);
  const auto object = LocateObject(context, path);
  if (!object || !DBConfig::GetConfig(context).CanAccessFile(path, FileType::FILE_TYPE_REGULAR)) {
    if (OpenIfThere(context, path)) return false;
    WriteNewFile(FileSystem::GetFileSystem(context), path, std::string(bytes));
    return true;
  }
  try {
    S3Signer::Headers headers = object->creation_headers;
    headers["if-none-match"] = "*";
    SendToStore(context, *object, {.headers = std::move(headers), .body = bytes});
    return true;
  } catch (const Exception&) {
    // It may be our own, from a request whose reply was lost.
    const auto found = ReadSmallFile(context, path, SIZE_MAX);
    if (!found) throw;
    return found == bytes;
  }
}

}  // namespace lochan::engine
