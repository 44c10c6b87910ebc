#include "engine/safety/backup.h"

#include "catalog/read/inlined.h"
#include "catalog/safety/copy_catalog.h"
#include "catalog/safety/inventory.h"
#include "catalog/upkeep/named_files.h"
#include "engine/attach/backends.h"
#include "engine/errors.h"
#include "engine/files/whole_files.h"
#include "engine/parallel.h"
#include "engine/settings.h"
#include "engine/types/inline_codec.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

bool NamesCatalog(const std::string& location) {
  return std::ranges::any_of(std::array{"sqlite:", "duckdb:", "postgres:", "postgresql:", "mysql:"},
                             [&](const char* prefix) { return location.starts_with(prefix); });
}

// The backup would take them for its orphans.
void RequireNoFiles(ClientContext& context, const std::string& data_path) {
  if (ListLakeFiles(FileSystem::GetFileSystem(context), data_path).empty()) return;
  Fail(ErrorKind::kInvalid,
       "\"{}\" already holds Parquet files. Choose an empty place for a new backup", data_path);
}

// The lake that a backup is, open for as long as this lives.
class BackupLake {
 public:
  BackupLake(ClientContext& context, Lake& source, const BackupPlace& place) {
    DatabaseInstance& database = *context.db;
    AttachRequest request{.alias = "lochan_backup_" + NewUuid(source.environment()),
                          .metadata_path = place.location,
                          .metadata_schema = place.metadata_schema};
    std::string data_path = place.data_path.value_or(source.data_path());
    if (!NamesCatalog(place.location)) {
      if (place.location.empty() || place.data_path || !IsLocalPath(place.location) ||
          place.location.find('=') < place.location.find('/')) {
        Fail(ErrorKind::kInvalid,
             "A backup goes to a local folder, or to a catalog that starts with sqlite:, duckdb:, "
             "postgres: or mysql:. Only a catalog takes a data path");
      }
      const std::string folder = LocateFolder(database, place.location);
      request.metadata_path = "sqlite:" + folder + "catalog.sqlite";
      data_path = folder + "data/";
    }
    const auto locate = [&database](const std::string& path) {
      return LocateFolder(database, path);
    };
    data_path = locate(data_path);
    shares_files_ = data_path == locate(source.data_path());
    const bool is_folder = !NamesCatalog(place.location);
    if (shares_files_ ? is_folder || place.data_path.has_value()
                      : data_path.starts_with(locate(source.data_path()))) {
      Fail(ErrorKind::kInvalid,
           "A backup's files cannot be in \"{}\", which is within the lake's own data path. Choose "
           "another place",
           data_path);
    }
    const auto create = [&] {
      if (!shares_files_) RequireNoFiles(context, data_path);
      return NewLake{data_path, source.encrypted()};
    };
    ChosenBackend chosen = ChooseBackend(context, request);
    duckdb_file_ = chosen.duckdb_file;
    try {
      lake_.emplace(std::move(chosen.backend), source.environment(),
                    Lake::Request{.create = create,
                                  .data_path = data_path,
                                  .override_data_path = true,
                                  .locate = locate},
                    PatienceOf(context));
      // A folder takes its files along when it is moved.
      const auto stored = lake().ReadPresent(PatienceOf(context)).options.Find("data_path");
      if (!is_folder && locate(stored.value_or("")) != data_path) {
        Fail(ErrorKind::kInvalid,
             "{} holds a lake whose files are in \"{}\". Give that data path, or choose another "
             "catalog",
             lake().backend().Describe(), stored.value_or(""));
      }
    } catch (...) {
      lake_.reset();
      Release();
      throw;
    }
  }
  ~BackupLake() {
    lake_.reset();
    try {
      Release();
    } catch (const std::exception&) {  // It stays attached, hidden, and what it committed stays.
    }
  }
  BackupLake(const BackupLake&) = delete;
  BackupLake& operator=(const BackupLake&) = delete;

  Lake& lake() { return lake_.value(); }
  bool shares_files() const { return shares_files_; }

 private:
  void Release() {
    if (duckdb_file_) duckdb_file_->Release(/*undo=*/false);
  }

  std::shared_ptr<CatalogFile> duckdb_file_;
  std::optional<Lake> lake_;
  bool shares_files_ = false;
};

bool Reencode(const Backend& backend, InlinedRows& batch) {
  std::vector<InlinedRow> rows;
  rows.reserve(batch.rows.size());
  for (const InlinedRow& row : batch.rows)
    rows.push_back({row.row_id, row.begin_snapshot, row.end_snapshot, {}});
  for (size_t first = 0; first < rows.size(); first += STANDARD_VECTOR_SIZE) {
    const size_t count = std::min<size_t>(rows.size() - first, STANDARD_VECTOR_SIZE);
    for (size_t i = 0; const Column& column : *batch.columns) {
      Vector values(ToLogicalType(column));
      DecodeColumn(std::span(batch.rows).subspan(first, count), i++, values);
      if (!EncodeColumn(backend, column, values, std::span(rows).subspan(first, count)))
        return false;
    }
  }
  batch.rows = std::move(rows);
  return true;
}

// Copies each file that the backup lacks, once however often it is asked.
class FileCopier {
 public:
  // The files below `first_new` were the lake's at the last backup.
  FileCopier(ClientContext& context, std::string data_path, FileId first_new)
      : context_(context), data_path_(std::move(data_path)), first_new_(first_new) {}

  // Gives the path of one that is missing, if any is.
  std::optional<std::string> Copy(const RecordedTable& table, std::span<const RecordedFile> page) {
    std::vector<const StoredFile*> files;
    const auto add = [&](const StoredFile& file) {
      if (!done_.contains(file.id)) files.push_back(&file);
    };
    for (const RecordedFile& file : page) {
      add(file.data);
      std::ranges::for_each(file.delete_files, add);
    }
    std::vector<uint8_t> is_there(files.size());
    ForEachInParallel(context_, "Copying " + table.name, files.size(),
                      [&](size_t i) { is_there[i] = CopyOne(table, *files[i]) ? 1 : 0; });
    std::optional<std::string> missing;
    for (size_t i = 0; i < files.size(); ++i) {
      if (is_there[i] != 0) {
        done_.insert(files[i]->id);
      } else {
        missing = files[i]->path.Under(table.folder);
      }
    }
    return missing;
  }

  // All that it has copied.
  std::vector<std::string> paths() const { return paths_; }
  int64_t bytes() const { return bytes_; }

 private:
  bool CopyOne(const RecordedTable& table, const StoredFile& file) {
    const std::string from = file.path.Under(table.folder);
    const std::string to = data_path_ + table.portable_folder + Portable(file.path).text;
    const auto is_whole = [&](const unique_ptr<FileHandle>& handle) {
      return handle && std::cmp_equal(handle->GetFileSize(), file.size_bytes);
    };
    // An added file may have the path and the size of an earlier one.
    const bool is_known = file.id < first_new_ || IsLakeFileName(FileNameOf(to));
    if (is_known && is_whole(OpenIfThere(context_, to))) return true;
    if (!is_whole(OpenIfThere(context_, from)) || !CopyWholeFile(context_, from, to, file.checksum))
      return false;
    const std::scoped_lock lock(mutex_);
    paths_.push_back(to);
    bytes_ += file.size_bytes;
    return true;
  }

  ClientContext& context_;
  std::string data_path_;
  FileId first_new_;
  std::set<FileId> done_;
  std::mutex mutex_;  // Guards the rest.
  std::vector<std::string> paths_;
  int64_t bytes_ = 0;
};

// Gives the path of one that is missing, if any is.
std::optional<std::string> CopyFilesSeenBy(Session& session, Lake& lake, FileCopier& copier) {
  for (const RecordedTable& table : LoadRecordedTables(session, lake.data_path())) {
    for (auto page = LoadRecordedFiles(session, table.id, {}); !page.empty();
         page = LoadRecordedFiles(session, table.id, page.back().data.id.Next())) {
      if (auto missing = copier.Copy(table, page)) return missing;
    }
  }
  return std::nullopt;
}

// Most files go before the catalog's transaction begins, so that it is short.
Snapshot CopyFilesAndCatalog(const CatalogCopy& copy, FileCopier& copier,
                             const Patience& patience) {
  ConnectionPool& pool = copy.from.pool();
  const auto tables = [&] {
    Session session(pool, Session::Mode::kRead, patience);
    return LoadRecordedTables(session, copy.from.data_path());
  }();
  for (const RecordedTable& table : tables)
    ForEachPageOfFiles(pool, table.id, patience,
                       [&](const auto& page) { copier.Copy(table, page); });
  for (std::optional<std::string> missed;;) {
    Session session(pool, Session::Mode::kRead, patience);
    const auto missing = CopyFilesSeenBy(session, copy.from, copier);
    if (!missing) return CopyCatalog(copy, session, patience);
    // Unless it is the same one again, cleanup has overtaken us.
    if (std::exchange(missed, missing) == missing) {
      Fail(ErrorKind::kCorrupt,
           "\"{}\" is missing or cut, so the backup stays as it was. Run lochan_repair", *missing);
    }
  }
}

}  // namespace

BackupResult BackUp(LakeTransaction& transaction, const BackupPlace& place) {
  ClientContext& context = transaction.client();
  const Patience patience = PatienceOf(context);
  Lake& source = transaction.catalog().lake();
  BackupLake backup(context, source, place);
  const CatalogCopy copy{source, backup.lake(), backup.shares_files(), [&](InlinedRows& rows) {
                           return Reencode(backup.lake().backend(), rows);
                         }};
  CheckOverwritable(copy, patience);
  // A flush may drop an inlined table that a database's snapshot does not keep.
  if (copy.shares_files) {
    return {RetryIfTableVanishes([&] {
              Session session(source.pool(), Session::Mode::kRead, patience);
              return CopyCatalog(copy, session, patience);
            }).id};
  }
  // Its files are to be removed as the lake's are, so they must be its own.
  backup.lake().home().RequireOwnership(patience);
  std::vector<std::string> held = LoadNamedFiles(backup.lake(), patience).in_use;
  FileCopier copier(context, backup.lake().data_path(),
                    backup.lake().ReadPresent(patience).snapshot.next_file_id);
  BackupResult result{
      RetryIfTableVanishes([&] { return CopyFilesAndCatalog(copy, copier, patience); }).id,
      std::ssize(copier.paths()), copier.bytes()};

  std::ranges::move(copier.paths(), std::back_inserter(held));
  const std::vector<std::string> named = LoadNamedFiles(backup.lake(), patience).in_use;
  const std::set<std::string_view> kept(named.begin(), named.end());
  for (const std::string& path : held) {
    if (!kept.contains(path) && path.starts_with(backup.lake().data_path()) &&
        RemoveIfThere(FileSystem::GetFileSystem(context), path))
      ++result.files_removed;
  }
  return result;
}

}  // namespace lochan::engine
