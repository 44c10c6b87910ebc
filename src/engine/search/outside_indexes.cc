#include "engine/search/outside_indexes.h"

#include "core/text.h"
#include "engine/delta/delta_log.h"
#include "engine/errors.h"
#include "engine/iceberg/outside/metadata_file.h"
#include "engine/search/folders.h"
#include "engine/steward/table_text.h"

namespace lochan::engine {
namespace {

constexpr std::string_view kDeltaPrefix = "delta:";
constexpr std::string_view kIcebergPrefix = "iceberg:";

std::shared_ptr<const OutsideTable> LoadIndexedTable(ClientContext& context,
                                                     const std::string& folder) {
  if (folder.starts_with(kIcebergPrefix))
    return MetadataFile(context, folder.substr(kIcebergPrefix.size())).Load(nullptr);
  DeltaLog log(context, folder.substr(kDeltaPrefix.size()));
  return log.Load(log.latest());
}

bool HasIndexedTable(ClientContext& context, const std::string& folder) {
  return folder.starts_with(kIcebergPrefix)
             ? FindNewestMetadata(context, folder.substr(kIcebergPrefix.size())).has_value()
             : DeltaLog(context, folder.substr(kDeltaPrefix.size())).exists();
}

const std::string& StoredNameOf(const OutsideTable& table, const Column& column) {
  return table.facts().schema.stored_as.at(column.id).name;
}

// Only while it has a type that the index serves.
const Column* FindIndexedColumn(const OutsideTable& table, const FolderIndex& index) {
  for (const Column& column : table.table()->columns) {
    if (FoldCase(StoredNameOf(table, column)) == FoldCase(index.column) &&
        FormOfValues(column) == FormOfValues({.type = index.type}) &&
        std::ranges::count(table.facts().schema.partition_columns, column.id) == 0)
      return &column;
  }
  return nullptr;
}

IndexableFile DescribeOutsideFile(const OutsideTable& table, const FileEntry& file) {
  return IndexableFileNamed(
      std::format("{} {} {}", table.facts().identity,
                  table.ModifiedAt(file).time_since_epoch().count(), file.data.path.text),
      file.data.size_bytes);
}

// What it asks of any other field rules nothing out.
Predicate WithFieldIds(Predicate predicate, const std::map<FieldId, FieldId>& ids) {
  for (Predicate& operand : predicate.operands) operand = WithFieldIds(std::move(operand), ids);
  if (predicate.kind == Predicate::Kind::kAll || predicate.kind == Predicate::Kind::kAny)
    return predicate;
  const auto found = ids.find(predicate.field);
  if (found == ids.end()) return {};
  predicate.field = found->second;
  return predicate;
}

Narrowing NarrowByIndexesOf(ClientContext& context, Lake& lake, const OutsideTable& table,
                            const FileEntries& files, const Predicate& predicate) {
  const std::string folder = FoldCase(table.facts().format) + ":" + table.facts().location;
  Columns columns;
  std::map<FieldId, FieldId> ids;
  SearchableFiles searched{.columns = columns};
  for (const FolderIndex& index : LoadFolderIndexesBriefly(context, lake)) {
    const Column* column = index.folder == folder ? FindIndexedColumn(table, index) : nullptr;
    if (column == nullptr) continue;
    searched.table = index.subject().table;
    searched.indexes.push_back(index.definition());
    ids[column->id] = columns.emplace_back(*column).id = index.subject().column;
  }
  if (columns.empty()) return {};
  searched.list = [&] {
    std::vector<IndexableFile> listed;
    for (const auto& file : files) listed.push_back(DescribeOutsideFile(table, *file));
    return listed;
  };
  return Narrow(context, lake, searched, WithFieldIds(predicate, ids));
}

}  // namespace

bool IsOutsideFolder(const std::string& folder) {
  return folder.starts_with(kDeltaPrefix) || folder.starts_with(kIcebergPrefix);
}

std::optional<std::string> OutsideFolderOf(ClientContext& context, const std::string& format,
                                           const std::string& path) {
  const std::string prefix = FoldCase(format) + ":";
  if (prefix == kDeltaPrefix) return prefix + LocateFolder(*context.db, path);
  if (prefix != kIcebergPrefix) return std::nullopt;
  const std::string folder = LocateIcebergTable(context, path);
  if (!folder.ends_with('/'))
    Fail(ErrorKind::kInvalid, "An index follows a table. Name its folder, and not a metadata file");
  return prefix + folder;
}

Column FindOutsideColumn(ClientContext& context, const std::string& folder,
                         const std::string& column) {
  const auto table = LoadIndexedTable(context, folder);
  Column found = RequireColumn(*table->table(), column);
  if (std::ranges::count(table->facts().schema.partition_columns, found.id) > 0) {
    Fail(ErrorKind::kInvalid, "The table is partitioned by \"{}\", which needs no index then",
         found.name);
  }
  found.name = StoredNameOf(*table, found);
  return found;
}

std::string PresentNameOf(ClientContext& context, const FolderIndex& index) {
  try {
    const auto table = LoadIndexedTable(context, index.folder);
    if (const Column* column = FindIndexedColumn(*table, index)) return column->name;
  } catch (const Exception&) {
    if (context.interrupted) throw;
  }
  return index.column;
}

Corpus OutsideCorpusOf(ClientContext& context, const Lake& lake, const FolderIndex& index) {
  Corpus corpus = EmptyCorpusOf(lake, index);
  if (!HasIndexedTable(context, index.folder)) return corpus;
  const auto table = LoadIndexedTable(context, index.folder);
  const Column* column = FindIndexedColumn(*table, index);
  if (column == nullptr) return corpus;
  std::map<FileId, std::pair<IndexableFile, const DataFile*>> by_id;
  for (const auto& file : table->files()) {
    const IndexableFile described = DescribeOutsideFile(*table, *file);
    by_id.try_emplace(described.id, described, &file->data);
  }
  std::vector<const DataFile*> files;
  for (const auto& [id, file] : by_id) {
    corpus.files.emplace_back(file.first).fingerprint ^= SaltOf(*column);
    files.push_back(file.second);
  }
  corpus.open = [&context, table, place = column - table->table()->columns.data(),
                 files = std::move(files)](size_t file) {
    return OpenColumn(context, table->State(), place, *files[file]);
  };
  return corpus;
}

Narrowing Narrow(ClientContext& context, const OutsideTable& table, const FileEntries& files,
                 const Predicate& predicate) {
  Narrowing found;
  if (!HasNeedle(predicate)) return found;
  try {
    ForEachAttachedLake(context, [&](Lake& lake) {
      if (!found.groups.empty()) return;
      Narrowing own = NarrowByIndexesOf(context, lake, table, files, predicate);
      if (!own.account.empty()) found = std::move(own);
    });
  } catch (const std::exception& error) {
    if (context.interrupted) throw InterruptException();
    DUCKDB_LOG_WARNING(context, "Lochan could not look for an index: " + MessageOf(error));
  }
  return found;
}

}  // namespace lochan::engine
