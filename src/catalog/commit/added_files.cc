#include "catalog/commit/added_files.h"

#include <set>

#include "catalog/row_reader.h"
#include "catalog/upkeep/named_files.h"
#include "core/error.h"

namespace lochan {
namespace {

void AppendMappingRows(int64_t mapping, const NameMapping& fields, std::optional<int64_t> parent,
                       Rows& rows) {
  for (const MappedField& field : fields) {
    const int64_t number = std::ssize(rows);
    rows.push_back({mapping, number, field.source_name, field.target, parent, field.is_partition});
    AppendMappingRows(mapping, field.children, number, rows);
  }
}

}  // namespace

void PrepareAddedFiles(Session& session, const PendingCommit& pending, std::string_view data_path,
                       Head& head) {
  std::set<std::string> paths;
  std::set<ObjectId> tables;
  for (const auto& [id, changes] : pending.tables) {
    for (const NewFile& file : changes.new_files) {
      if (!file.data.mapping) continue;
      paths.insert(file.data.path.Under(pending.definitions->FindTable(id)->folder));
      tables.insert(id);
    }
  }
  if (tables.empty()) return;

  const FileId since = pending.snapshot.next_file_id;
  Statements statements = {
      SelectTableFolders(),
      {"SELECT table_id, path, path_is_relative FROM @ducklake_data_file WHERE data_file_id >= ?",
       {since}},
      // Upkeep may have replaced such a file already.
      {"SELECT path, path_is_relative FROM @ducklake_files_scheduled_for_deletion WHERE "
       "data_file_id >= ?",
       {since}}};
  for (ObjectId id : tables) statements.push_back(SelectMappings(id));
  const std::vector<Rows> results = session.Run(std::move(statements));

  const auto check = [&](const std::string& path) {
    if (!paths.contains(path)) return;
    throw Error(ErrorKind::kConflict,
                "Transaction conflict: another transaction has added \"{}\" to the lake. Nothing "
                "was committed; run the transaction again",
                path);
  };
  const auto folders = ReadTableFolders(results[0], data_path);
  for (const Cells& cells : results[1]) check(PathOfFileRow(cells, folders));
  for (const Cells& cells : results[2])
    check(RowReader(cells, "ducklake_files_scheduled_for_deletion").Path().Under(data_path));
  for (size_t i = 3; ObjectId id : tables) head.tables[id].mappings = ReadMappings(results[i++]);
}

int64_t ProvideMapping(ObjectId table, const std::shared_ptr<const NameMapping>& mapping,
                       NameMappings& known, Draft& draft) {
  for (const auto& [id, other] : known) {
    if (*other == *mapping) return id;
  }
  // The specification names the catalog's counter, but the reference extension draws on that of
  // files, and an id must not be given out by both.
  const int64_t id = draft.TakeFileId().value;
  Rows rows;
  AppendMappingRows(id, *mapping, std::nullopt, rows);
  draft.Insert("@ducklake_column_mapping", {{id, table, "map_by_name"}});
  draft.Insert("@ducklake_name_mapping", std::move(rows));
  known[id] = mapping;
  return id;
}

}  // namespace lochan
