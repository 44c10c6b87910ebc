#include "engine/outside/adopt_file.h"

#include <ranges>

#include "catalog/own/borrowed_folders.h"
#include "catalog/own/folder_indexes.h"
#include "catalog/upkeep/named_files.h"
#include "engine/adopt/footer_stats.h"
#include "engine/adopt/partition_of_file.h"
#include "engine/errors.h"
#include "engine/files/hive_path.h"
#include "engine/files/whole_files.h"
#include "engine/outside/stored_columns.h"
#include "engine/scan/table_scan.h"
#include "engine/settings.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

std::optional<std::string> TextOrNone(const Value& value) {
  return value.IsNull() ? std::nullopt : std::optional(value.ToString());
}

}  // namespace

std::string LinkEnding(const OutsideTable& source, const FileEntry& file) {
  const std::string path = RelativeTo(source.facts().location, file.data.path.text).text;
  const std::string identity =
      std::format("{} {} {} {}", source.facts().identity, file.data.size_bytes,
                  source.ModifiedAt(file).time_since_epoch().count(), path);
  return std::format("-{:015x}.parquet", IdOfText(identity));
}

bool BorrowedPaths::Take(LakeTransaction& transaction, const OutsideTable& source,
                         const std::string& path) {
  const std::scoped_lock lock(mutex_);
  Lake& lake = transaction.catalog().lake();
  const Patience patience = PatienceOf(transaction.client());
  if (!named_) {
    NamedFiles files = LoadNamedFiles(lake, patience);
    named_.emplace(files.in_use.begin(), files.in_use.end());
    for (ScheduledFile& file : files.scheduled) named_->insert(std::move(file.path));
    const auto definitions = transaction.definitions();
    for (const auto& [id, table] : definitions->tables()) {
      if (!transaction.HasChanged(*table)) continue;
      for (const auto& entry : transaction.Read(table).contents.files)
        named_->insert(entry->data.path.Under(table->folder));
    }
  }
  if (!named_->insert(path).second) return false;
  DatabaseInstance& database = *transaction.client().db;
  std::string folder = LocateFolder(database, FolderOfFile(path));
  if (folder.starts_with(source.facts().location)) folder = source.facts().location;
  if (LocateFolder(database, lake.data_path()).starts_with(folder)) {
    Fail(ErrorKind::kInvalid,
         "The lake's own files lie within \"{}\", so cleanup could not spare that. Import without "
         "in_place",
         folder);
  }
  if (!folders_.contains(folder)) RecordBorrowedFolder(lake.pool(), folder, patience);
  folders_.insert(folder);
  return true;
}

FileAdopter::FileAdopter(ClientContext& context, LakeTransaction& transaction,
                         const OutsideTable& source, std::shared_ptr<const Table> table,
                         const formats::FollowedSchema& followed, BorrowedPaths* borrowed)
    : context_(context),
      transaction_(transaction),
      source_(source),
      table_(std::move(table)),
      followed_(followed),
      borrowed_(borrowed) {}

std::map<FieldId, Value> FileAdopter::PartitionOf(const FileEntry& file,
                                                  const NameMapping& stored) const {
  std::map<FieldId, Value> partition;
  for (const Column& column : table_->columns) {
    if (std::ranges::count(stored, column.id, &MappedField::target) > 0) continue;
    const Column& own = *FindField(source_.table()->columns, followed_.source_ids.at(column.id));
    if (auto value = source_.ConstantOf(context_, file, own))
      partition[column.id] = *std::move(value);
  }
  return partition;
}

// DuckLake takes a column that a file lacks from a folder of its path.
std::string FileAdopter::LinkName(const FileEntry& file,
                                  const std::map<FieldId, Value>& partition) const {
  std::string folders;
  std::vector<FieldId> order = followed_.schema.partition_columns;
  if (order.empty()) std::ranges::copy(std::views::keys(partition), std::back_inserter(order));
  for (const FieldId id : order)
    folders += HiveFolderOf(FindField(table_->columns, id)->name, partition.at(id));
  return std::format("{}ducklake-{}{}", folders, NewUuid(transaction_.new_files().environment()),
                     LinkEnding(source_, file));
}

std::optional<NameMapping> FileAdopter::MapFolders(
    const std::string& path, const std::map<FieldId, Value>& partition) const {
  NameMapping mapping;
  for (const auto& [id, value] : partition) {
    auto folder = FindHiveFolder(path, FindField(table_->columns, id)->name);
    if (!folder) folder = FindHiveFolder(path, followed_.schema.stored_as.at(id).name);
    try {
      if (!folder || !Value::NotDistinctFrom(HiveValue(path, *folder, value.type()), value))
        return std::nullopt;
    } catch (const Exception&) {
      return std::nullopt;
    }
    mapping.push_back({folder->name, id, /*is_partition=*/true});
  }
  return mapping;
}

// INT96, which Spark writes by default, has no bounds in a footer. Those of the source are rounded,
// and other readers of the lake would take them for exact.
void FileAdopter::GatherMissingStats(NewFile& file) const {
  for (size_t place = 0; place < table_->columns.size(); ++place) {
    const Columns column = {table_->columns[place]};
    std::vector<FieldId> missing;
    ForEachField(column, [&](const Column& field, const Column*) {
      const auto known = file.stats.find(field.id);
      const bool is_time =
          field.type.id == TypeId::kTimestamp || field.type.id == TypeId::kTimestampTz;
      if (HasExtraStats(field.type) || (is_time && known != file.stats.end() &&
                                        !known->second.min && known->second.value_count != 0))
        missing.push_back(field.id);
    });
    if (missing.empty()) continue;
    TableState state{.table = table_};
    state.contents.files = {std::make_shared<const FileEntry>(FileEntry{file.data})};
    RowFacts facts;
    ReadAll(context_, MakeScanSpec(std::move(state), {ColumnIndex(place)}),
            [&](DataChunk& rows) { facts.Add(column, rows); });
    StatsByField stats = facts.Stats(column);
    for (const FieldId field : missing) file.stats[field] = std::move(stats[field]);
  }
}

std::optional<FileAdopter::Adopted> FileAdopter::Adopt(const FileEntry& file) const {
  const auto reader = source_.OpenAsStored(context_, file);
  const auto rows = static_cast<int64_t>(reader->NumRows());
  Adopted adopted{.deleted = source_.DeletedRows(context_, file, rows)};
  if (std::ssize(adopted.deleted) == rows) return std::nullopt;

  const std::string& path = file.data.path.text;
  ColumnMatch match = MatchStoredColumns(followed_.schema, *reader);
  const std::map<FieldId, Value> partition = match.constants = PartitionOf(file, match.mapping);
  for (const Column& column : table_->columns) {
    if (std::ranges::count(match.mapping, column.id, &MappedField::target) == 0)
      match.constants.try_emplace(column.id, ToLogicalType(column));
  }
  if (borrowed_ != nullptr && !MapFolders(path, partition)) {
    Fail(ErrorKind::kUnsupported,
         "The folders of \"{}\" do not spell its partition values as DuckLake needs. Import "
         "without in_place",
         path);
  }
  NewFile& made = adopted.file;
  made.is_borrowed = borrowed_ != nullptr && borrowed_->Take(transaction_, source_, path);
  made.data.path = made.is_borrowed ? file.data.path : StoredPath{LinkName(file, partition)};
  const std::string target = made.data.path.Under(table_->folder);
  const auto folders = MapFolders(target, partition);
  if (!folders) {
    Fail(ErrorKind::kUnsupported,
         "The partition values of \"{}\" cannot be spelled as folders in \"{}\". Copy the table "
         "with CREATE TABLE AS",
         path, table_->folder);
  }
  if (!made.is_borrowed) LinkUnchangingFile(context_, transaction_.new_files(), path, target);
  made.stats = FooterStats(*table_, *reader, match);
  std::ranges::copy(*folders, std::back_inserter(match.mapping));
  made.data.mapping = std::make_shared<const NameMapping>(std::move(match.mapping));
  made.data.record_count = rows;
  made.data.size_bytes = static_cast<int64_t>(reader->GetHandle().GetFileSize());
  made.data.footer_bytes = static_cast<int64_t>(reader->metadata->footer_size);
  const auto is_known = [&](const PartitionKey& key) {
    return key.transform == Transform::kIdentity && partition.contains(key.field);
  };
  if (const auto& own = table_->partitioning; own && std::ranges::all_of(own->keys, is_known)) {
    made.data.partition_id = own->id;
    for (const PartitionKey& key : own->keys)
      made.data.partition_values.push_back(TextOrNone(partition.at(key.field)));
  }
  GatherMissingStats(made);
  if (!followed_.schema.partition_keys.empty()) PlaceInPartition(context_, *table_, made);
  return adopted;
}

bool FileAdopter::FillsNewField(const FileEntry& file) const {
  if (followed_.new_fields.empty()) return false;
  const auto is_new = [&](FieldId field) { return followed_.new_fields.contains(field); };
  const std::function<bool(const MappedField&)> has_new = [&](const MappedField& field) {
    return is_new(field.target) || std::ranges::any_of(field.children, has_new);
  };
  return std::ranges::any_of(followed_.schema.partition_columns, is_new) ||
         std::ranges::any_of(
             MatchStoredColumns(followed_.schema, *source_.OpenAsStored(context_, file)).mapping,
             has_new);
}

}  // namespace lochan::engine
