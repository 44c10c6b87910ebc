#include "engine/adopt/add_files.h"

#include <sys/stat.h>

#include <filesystem>

#include "catalog/upkeep/named_files.h"
#include "engine/adopt/inspect_file.h"
#include "engine/errors.h"
#include "engine/files/hive_path.h"
#include "engine/settings.h"

namespace lochan::engine {
namespace {

// A path that means the same in any working directory. Links stay, for the sake of hive folders.
std::string WholePath(FileSystem& files, const std::string& path) {
  if (!IsLocalPath(path)) return path;
  const auto whole = std::filesystem::absolute(files.ExpandPath(path));
  const bool climbs = std::ranges::count(whole, "..") > 0;
  return (climbs ? std::filesystem::weakly_canonical(whole) : whole.lexically_normal()).string();
}

// The same for every spelling of a file's path.
std::string PlaceOf(FileSystem& files, const std::string& path) {
  if (!IsLocalPath(path) || path.empty()) return path;
  std::error_code unknown;
  const auto place = std::filesystem::weakly_canonical(WholePath(files, path), unknown);
  return unknown ? WholePath(files, path) : place.string();
}

std::vector<std::string> ExpandPatterns(FileSystem& files, std::span<const std::string> patterns) {
  std::vector<std::string> paths;
  std::set<std::string> places;
  for (const std::string& pattern : patterns) {
    auto found = files.GlobFiles(pattern, FileGlobOptions::ALLOW_EMPTY);
    if (found.empty()) {
      Fail(ErrorKind::kNotFound, "Failed to add data files: no file matches \"{}\". Check the path",
           pattern);
    }
    std::ranges::sort(found, {}, &OpenFileInfo::path);
    for (const OpenFileInfo& file : found) {
      if (places.insert(PlaceOf(files, file.path)).second)
        paths.push_back(WholePath(files, file.path));
    }
  }
  return paths;
}

void CopyBytes(FileSystem& files, const std::string& from, const std::string& to) {
  const auto source = files.OpenFile(from, FileFlags::FILE_FLAGS_READ);
  const auto target =
      files.OpenFile(to, FileFlags::FILE_FLAGS_WRITE | FileFlags::FILE_FLAGS_FILE_CREATE_NEW);
  std::vector<char> buffer(size_t{8} << 20U);
  for (idx_t done = 0, size = source->GetFileSize(); done < size; done += buffer.size()) {
    buffer.resize(std::min<idx_t>(buffer.size(), size - done));
    source->Read(buffer.data(), buffer.size(), done);
    target->Write(buffer.data(), buffer.size());
  }
  target->Close();
}

class FileAdder {
 public:
  FileAdder(LakeTransaction& transaction, std::shared_ptr<const Table> table)
      : transaction_(transaction),
        files_(FileSystem::GetFileSystem(transaction.client())),
        table_(std::move(table)) {
    for (const auto& entry : transaction.Read(table_).contents.files)
      held_by_size_.emplace(entry->data.size_bytes, entry->data.path.Under(table_->folder));
    ListNamedFiles();
  }

  // Gives the file the path under which the catalog is to know it.
  void Place(NewFile& file) {
    const std::string path = file.data.path.text;
    RefuseIfHeld(path, file.data.size_bytes);
    if (!IsNamed(path)) {
      if (IsLocalPath(path)) transaction_.new_files().Sync(files_, path);
      file.data.path = RelativeTo(AsFolder(WholePath(files_, table_->folder)), path);
      return;
    }
    // Upkeep deletes the file of any row that expires, so two rows must never share a path.
    NewFiles& own = transaction_.new_files();
    file.data.path = {HiveFoldersOf(path) + DataFilePath(NewUuid(own.environment())).text};
    file.is_borrowed = false;
    const std::string target = file.data.path.Under(table_->folder);
    own.Create(files_, target, [&] {
      if (!TryLink(path, target)) CopyBytes(files_, path, target);
    });
    own.Sync(files_, target);
  }

 private:
  static std::string FileNameOf(const std::string& path) {
    return path.substr(path.rfind('/') + 1);
  }

  void ListNamedFiles() {
    const auto add = [&](const std::string& path) { named_.emplace(FileNameOf(path), path); };
    const NamedFiles named =
        LoadNamedFiles(transaction_.catalog().lake(), PatienceOf(transaction_.client()));
    std::ranges::for_each(named.in_use, add);
    for (const ScheduledFile& file : named.scheduled) add(file.path);
    const auto definitions = transaction_.definitions();
    for (const auto& [id, table] : definitions->tables()) {
      if (!transaction_.HasChanged(*table)) continue;
      for (const auto& entry : transaction_.Read(table).contents.files) {
        if (entry->data.id.IsProvisional()) add(entry->data.path.Under(table->folder));
      }
    }
  }

  bool IsNamed(const std::string& path) {
    const std::string place = PlaceOf(files_, path);
    for (const std::string& name : {FileNameOf(path), FileNameOf(place)}) {
      if (!placed_names_.insert(name).second) continue;
      const auto [first, last] = named_.equal_range(name);
      for (auto entry = first; entry != last; ++entry)
        named_places_.insert(PlaceOf(files_, entry->second));
    }
    return named_places_.contains(place);
  }

  void RefuseIfHeld(const std::string& path, int64_t size_bytes) {
    const auto [first, last] = held_by_size_.equal_range(size_bytes);
    for (auto entry = first; entry != last; ++entry) held_.insert(IdentityOf(entry->second));
    held_by_size_.erase(first, last);
    if (!held_.contains(IdentityOf(path))) return;
    Fail(ErrorKind::kInvalid,
         "Table \"{}\" already holds \"{}\". Leave the file out, or INSERT its rows if you want "
         "them twice",
         table_->name, path);
  }

  // The same for every name of a file, hard links included, under the same hive folders.
  std::string IdentityOf(const std::string& path) {
    struct stat status{};
    if (!IsLocalPath(path) || stat(files_.ExpandPath(path).c_str(), &status) != 0) return path;
    return std::format("{}:{}:{}", status.st_dev, status.st_ino,
                       HiveFoldersOf(WholePath(files_, path)));
  }

  bool TryLink(const std::string& from, const std::string& to) {
    if (!IsLocalPath(from) || !IsLocalPath(to)) return false;
    // This asks DuckDB whether the target may be written at all.
    if (files_.FileExists(to)) return false;
    std::error_code failure;
    std::filesystem::create_hard_link(PlaceOf(files_, from), files_.ExpandPath(to), failure);
    return !failure;
  }

  LakeTransaction& transaction_;
  FileSystem& files_;
  std::shared_ptr<const Table> table_;
  // The disk is asked only about the files that could be the one in hand, and only once.
  std::unordered_multimap<std::string, std::string> named_;
  std::set<std::string> placed_names_;
  std::set<std::string> named_places_;
  std::multimap<int64_t, std::string> held_by_size_;
  std::set<std::string> held_;
};

}  // namespace

void AddDataFiles(LakeTransaction& transaction, const std::shared_ptr<const Table>& table,
                  std::span<const std::string> patterns, const MatchOptions& options) {
  ClientContext& context = transaction.client();
  transaction.CheckWritable(*table);
  if (transaction.options().Find("encrypted") == "true") {
    Fail(ErrorKind::kInvalid,
         "Every file of an encrypted lake has a key of its own, so none can be added. INSERT the "
         "rows instead");
  }
  const auto paths = ExpandPatterns(FileSystem::GetFileSystem(context), patterns);
  FileAdder adder(transaction, table);
  std::vector<NewFile> added;
  for (const std::string& path : paths) {
    if (context.interrupted) throw InterruptException();
    NewFile file = InspectFile(context, table, path, options);
    if (file.data.record_count == 0) continue;
    if (!added.empty() && *added.back().data.mapping == *file.data.mapping)
      file.data.mapping = added.back().data.mapping;
    adder.Place(file);
    added.push_back(std::move(file));
  }
  transaction.Change(*table, [&](TableChanges& changes) {
    for (NewFile& file : added) changes.AddFile(std::move(file), transaction.NewFileId());
  });
}

}  // namespace lochan::engine
