#include "engine/search/folders.h"

#include "core/text.h"
#include "engine/attach/lake_catalog.h"
#include "engine/errors.h"
#include "engine/files/parquet_input.h"
#include "engine/files/whole_files.h"
#include "engine/settings.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

std::vector<OpenFileInfo> ListParquetFiles(ClientContext& context, const std::string& folder) {
  std::vector<OpenFileInfo> files = ListLakeFiles(FileSystem::GetFileSystem(context), folder);
  std::erase_if(files, [](const OpenFileInfo& file) { return !file.path.ends_with(".parquet"); });
  return files;
}

std::optional<idx_t> FindStoredColumn(const ParquetReader& reader, const std::string& name) {
  for (idx_t i = 0; i < reader.columns.size(); ++i) {
    if (StringUtil::CIEquals(reader.columns[i].name, name)) return i;
  }
  return std::nullopt;
}

Column ColumnOfType(const std::string& name, const LogicalType& type) {
  FieldId unused;
  return MakeColumn(name, type, unused);
}

// DuckDB's cache goes by whole seconds, and may have an earlier file of that name.
OpenFileInfo Uncached(ClientContext& context, const OpenFileInfo& file) {
  DropFromCache(context, file.path);
  return file;
}

class OutsideColumn final : public StoredColumn {
 public:
  OutsideColumn(ClientContext& context, const OpenFileInfo& file, const FolderIndex& index)
      : context_(context), reader_(context, Uncached(context, file), ParquetOptions()) {
    const auto place = FindStoredColumn(reader_, index.column);
    if (!place) return;
    type_ = reader_.columns[*place].type;
    if (FormOfValues(ColumnOfType(index.column, *type_)) != FormOfValues({.type = index.type})) {
      Fail(ErrorKind::kUnsupported, "Column \"{}\" of \"{}\" is of type {}, unlike the index's",
           index.column, file.path, type_->ToString());
    }
    SelectColumn(reader_, ColumnIndex(*place));
  }

  ParquetReader& reader() override { return reader_; }

  void ReadGroup(int64_t first_row, const std::function<void(Vector&, idx_t)>& take) override {
    if (!type_) return;
    ParquetRows group(context_, reader_, first_row, first_row + 1);
    DataChunk rows;
    for (rows.Initialize(context_, {*type_}); group.Next(rows); rows.Reset())
      take(rows.data[0], rows.size());
  }

 private:
  ClientContext& context_;
  ParquetReader reader_;
  std::optional<LogicalType> type_;  // Empty if the file lacks it, and so has only NULLs.
};

}  // namespace

std::string OutsideFiles::Locate(const std::string& path) {
  const auto [found, is_new] = folders_.try_emplace(FolderOfFile(path));
  if (is_new) found->second = LocateFolder(*context_.db, found->first);
  return found->second + std::string(FileNameOf(path));
}

IndexableFile OutsideFiles::Describe(const OpenFileInfo& file) {
  const auto facts = LookAtFile(context_, file);
  if (!facts) return {{-1}};
  return IndexableFileNamed(facts->version + " " + Locate(file.path), facts->size_bytes);
}

IndexableFile IndexableFileNamed(const std::string& name, int64_t size_bytes) {
  const std::string identity = std::format("{} {}", size_bytes, name);
  return {{IdOfText(identity)}, static_cast<uint64_t>(IdOfText("+" + identity)), size_bytes};
}

Corpus EmptyCorpusOf(const Lake& lake, const FolderIndex& index) {
  return {index.subject(), index.is_exact, lake.data_path() + "lochan_folder_indexes/"};
}

void ForEachAttachedLake(ClientContext& context, const std::function<void(Lake&)>& visit) {
  for (const auto& database : DatabaseManager::Get(context).GetDatabases(context)) {
    if (auto* lake = dynamic_cast<LakeCatalog*>(&database->GetCatalog())) visit(lake->lake());
  }
}

std::vector<FolderIndex> LoadFolderIndexesBriefly(ClientContext& context, Lake& lake) {
  Patience patience = PatienceOf(context);
  patience.timeout = std::min<std::chrono::milliseconds>(patience.timeout, std::chrono::seconds(1));
  return LoadFolderIndexes(lake.pool(), patience);
}

Column FindColumnInFolder(ClientContext& context, const std::string& folder,
                          const std::string& name) {
  const std::vector<OpenFileInfo> files = ListParquetFiles(context, folder);
  for (const OpenFileInfo& file : files) {
    const ParquetReader reader(context, file, ParquetOptions());
    if (const auto place = FindStoredColumn(reader, name))
      return ColumnOfType(reader.columns[*place].name, reader.columns[*place].type);
  }
  if (files.empty()) Fail(ErrorKind::kNotFound, "There is no .parquet file under \"{}\"", folder);
  Fail(ErrorKind::kNotFound, "No file under \"{}\" has a column \"{}\"", folder, name);
}

Corpus CorpusOf(ClientContext& context, const Lake& lake, const FolderIndex& index) {
  OutsideFiles outside(context);
  std::map<FileId, std::pair<IndexableFile, OpenFileInfo>> by_id;
  for (OpenFileInfo& file : ListParquetFiles(context, index.folder)) {
    const IndexableFile described = outside.Describe(file);
    if (described.id.value >= 0) by_id.try_emplace(described.id, described, std::move(file));
  }
  Corpus corpus = EmptyCorpusOf(lake, index);
  std::vector<OpenFileInfo> files;
  for (auto& [id, file] : by_id) {
    file.first.fingerprint ^= SaltOf({.type = index.type});
    corpus.files.push_back(file.first);
    files.push_back(std::move(file.second));
  }
  corpus.open = [&context, index, files = std::move(files)](size_t file) {
    return std::make_unique<OutsideColumn>(context, files[file], index);
  };
  return corpus;
}

}  // namespace lochan::engine
