#include "engine/iceberg/serve/derived_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <charconv>

#include "engine/errors.h"
#include "engine/files/create_once.h"
#include "engine/files/whole_files.h"
#include "formats/codecs.h"
#include "formats/digest.h"
#include "formats/iceberg/locations.h"

namespace lochan::engine {
namespace {

constexpr size_t kKeyDigits = 16;

std::string LocationOfFolder(std::string_view folder) {
  return formats::iceberg::LocationOfPath(folder.substr(0, folder.size() - 1));
}

}  // namespace

std::string IcebergFolders::metadata() const { return served + formats::iceberg::kMetadataFolder; }

formats::iceberg::Locations IcebergFolders::locations() const {
  return {LocationOfFolder(served), LocationOfFolder(client_data())};
}

IcebergFolders FoldersOf(ClientContext& context, const std::string& data_path, const Schema& schema,
                         const Table& table) {
  const std::string home = LocateFolder(*context.db, schema.path.Under(data_path));
  return {LocateFolder(*context.db, table.folder),
          std::format("{}{}{}/", home, kDerivedFolder, table.uuid)};
}

std::string WholePathOf(ClientContext& context, const std::string& table_folder,
                        const DataFile& file) {
  const std::string& path = file.path.text;
  if (file.path.is_relative) return table_folder + path;
  return LocateFolder(*context.db, FolderOfFile(path)) + std::string(FileNameOf(path));
}

std::string NameOfDerived(int64_t source_key, const std::string& hash, bool holds_deletes) {
  return std::format("{:016x}-{}.{}", static_cast<uint64_t>(source_key), hash,
                     holds_deletes ? "deletes" : "rows");
}

std::optional<int64_t> SourceKeyIn(std::string_view name) {
  const std::string_view digits = name.substr(0, kKeyDigits);
  uint64_t key = 0;
  if ((!name.ends_with(".deletes") && !name.ends_with(".rows")) || name.size() < kKeyDigits ||
      std::from_chars(digits.data(), digits.data() + digits.size(), key, 16).ptr !=
          digits.data() + kKeyDigits)
    return std::nullopt;
  return static_cast<int64_t>(key);
}

int64_t DerivedFolder::Salt() {
  // Raise it with any change to what these files hold.
  constexpr int64_t kVersion = 1;
  static const int64_t kSalt = formats::Digest()
                                   .Add(kVersion)
                                   .Add(DuckDB::LibraryVersion())
                                   .Add(formats::DeflaterVersion())
                                   .Short();
  return kSalt;
}

std::string DerivedFolder::PathOf(const std::string& name) const {
  return folder_ + (SourceKeyIn(name) ? kDerivedRowsFolder : formats::iceberg::kMetadataFolder) +
         name;
}

std::string DerivedFolder::LocationOf(const std::string& name) const {
  return formats::iceberg::LocationOfPath(PathOf(name));
}

std::optional<int64_t> DerivedFolder::SizeOf(const std::string& name) const {
  const auto facts = LookAtFile(context_, OpenFileInfo(PathOf(name)));
  return facts ? std::optional(facts->size_bytes) : std::nullopt;
}

std::optional<std::string> DerivedFolder::Read(const std::string& name) const {
  return ReadSmallFile(context_, PathOf(name), formats::iceberg::kMostMetadataBytes);
}

void DerivedFolder::Write(const std::string& name, std::string_view bytes) const {
  static_cast<void>(CreateOnce(context_, PathOf(name), bytes));
}

void DerivedFolder::WriteAnew(const std::string& name, std::string_view bytes) const {
  const std::string path = PathOf(name);
  if (IsLocalPath(path)) {
    if (utimensat(AT_FDCWD, path.c_str(), nullptr, 0) != 0) Write(name, bytes);
    return;
  }
  const auto object = FileSystem::GetFileSystem(context_).OpenFile(
      path, FileFlags::FILE_FLAGS_WRITE | FileFlags::FILE_FLAGS_FILE_CREATE_NEW);
  object->Write(std::string(bytes).data(), bytes.size());
  object->Close();
}

int64_t DerivedFolder::ProvideParquet(
    const std::string& name,
    const std::function<void(const Destination&, StoredPath)>& write) const {
  if (const auto size = SizeOf(name)) return *size;
  FileSystem& files = FileSystem::GetFileSystem(context_);
  // A store shows an object only once it is whole.
  const std::string partial =
      IsLocalPath(folder_) ? std::format("{}.{}.tmp", name, NewUuid(environment_)) : name;
  const std::string folder = FolderOfFile(PathOf(name));
  NewFiles made(*context_.db, environment_);
  try {
    write({context_, made, folder, {}}, {partial});
    if (partial != name) files.MoveFile(folder + partial, PathOf(name));
    made.Sync(files, PathOf(name));
  } catch (...) {
    made.DiscardRest();
    throw;
  }
  const auto size = SizeOf(name);
  if (!size) Fail(ErrorKind::kUnavailable, "\"{}\" was removed as it was written", PathOf(name));
  return *size;
}

}  // namespace lochan::engine
