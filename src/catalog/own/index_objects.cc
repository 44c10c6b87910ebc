#include "catalog/own/index_objects.h"

#include <algorithm>
#include <ranges>

#include "catalog/own/tables.h"
#include "catalog/row_reader.h"
#include "core/text.h"

namespace lochan {
namespace {

constexpr std::string_view kSelectObjects =
    "SELECT object_name, table_id, column_id, index_kind, path, path_is_relative, object_state, "
    "changed_at, file_ids, size_bytes, directory_bytes, encryption_key FROM "
    "@lochan_v1_index_objects";

// Such as "3-7,9".
std::string TextOfIds(std::span<const FileId> ids) {
  std::vector<std::string> runs;
  for (size_t first = 0, last = 0; first < ids.size(); first = ++last) {
    while (last + 1 < ids.size() && ids[last + 1] == ids[last].Next()) ++last;
    runs.push_back(last == first ? std::to_string(ids[first].value)
                                 : std::format("{}-{}", ids[first].value, ids[last].value));
  }
  return Join(runs, ",");
}

// Empty if the text is malformed, so that the object is taken to cover nothing.
std::vector<FileId> IdsOfText(std::string_view text) {
  constexpr int64_t kMostIds = int64_t{1} << 20U;
  std::vector<FileId> ids;
  for (const std::string_view run : SplitOutsideQuotes(text, ',')) {
    const int64_t first = ParseInteger(run.substr(0, run.find('-'))).value_or(-1);
    const int64_t last = ParseInteger(run.substr(run.find('-') + 1)).value_or(-1);
    if (first <= (ids.empty() ? -1 : ids.back().value) || last < first ||
        last - first > kMostIds - std::ssize(ids))
      return {};
    for (int64_t more = 0; more <= last - first; ++more) ids.push_back({first + more});
  }
  return ids;
}

IndexObjects ReadIndexObjects(const Rows& rows) {
  IndexObjects objects;
  for (const Cells& cells : rows) {
    RowReader row(cells, "lochan_v1_index_objects");
    objects.push_back(
        {row.Text(),
         {row.Get<ObjectId>(), row.Get<FieldId>(),
          row.Text() == ToString(IndexKind::kKey) ? IndexKind::kKey : IndexKind::kText},
         row.Path(),
         static_cast<IndexObject::State>(row.Integer()),
         Instant(std::chrono::microseconds(row.Integer())),
         IdsOfText(row.Text()),
         row.Integer(),
         row.Integer(),
         FromHex(row.Text()).value_or("")});
  }
  return objects;
}

Statement InsertIndexObject(const IndexObject& object) {
  const auto& [table, column, kind] = object.subject;
  return {"INSERT INTO @lochan_v1_index_objects VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
          {object.name, table, column, ToString(kind), object.path.text, object.path.is_relative,
           static_cast<int>(object.state), object.changed_at.time_since_epoch().count(),
           TextOfIds(object.files), object.size_bytes, object.directory_bytes, ToHex(object.key)}};
}

Statement UpdateIndexObject(const IndexObject& object) {
  return {
      "UPDATE @lochan_v1_index_objects SET object_state = ?, changed_at = ?, file_ids = ?, "
      "size_bytes = ?, directory_bytes = ? WHERE object_name = ?",
      {static_cast<int>(object.state), object.changed_at.time_since_epoch().count(),
       TextOfIds(object.files), object.size_bytes, object.directory_bytes, object.name}};
}

}  // namespace

IndexObjects LoadLiveIndexObjects(ConnectionPool& pool, ObjectId table,
                                  const Patience& patience) try {
  return ReadIndexObjects(
      Session(pool, Session::Mode::kRead, patience)
          .Finish({{std::format("{} WHERE table_id = ? AND object_state = 1", kSelectObjects),
                    {table}}})[0]);
} catch (const DriverError& error) {
  if (error.fault() != Fault::kDenied && error.fault() != Fault::kMissingTable) throw;
  return {};
}

IndexObjects LoadIndexObjects(Session& session, std::optional<ObjectId> table) {
  if (!HasOwnTable(session, OwnTable::kIndexObjects)) return {};
  const Statement select =
      table ? Statement{std::format("{} WHERE table_id = ?", kSelectObjects), {*table}}
            : Statement{std::string(kSelectObjects)};
  return ReadIndexObjects(session.Run({select})[0]);
}

std::vector<FileId> LoadDataFileIds(Session& session, ObjectId table) {
  const auto results = session.Run(
      {{"SELECT data_file_id FROM @ducklake_data_file WHERE table_id = ? ORDER BY 1", {table}}});
  std::vector<FileId> ids;
  for (const Cells& cells : results[0])
    ids.push_back(RowReader(cells, "ducklake_data_file").Get<FileId>());
  return ids;
}

void AmendIndexObjects(ConnectionPool& pool, ObjectId table, const Patience& patience,
                       const std::function<void(IndexObjects&)>& amend) {
  ProvideOwnTable(pool, OwnTable::kIndexObjects, patience);
  WriteRepeatably(pool, patience, "The change to the index", [&](Session& session) {
    IndexObjects objects = LoadIndexObjects(session, table);
    std::map<std::string, std::pair<IndexObject::State, Instant>> before;
    for (const IndexObject& object : objects)
      before[object.name] = {object.state, object.changed_at};
    amend(objects);
    Statements statements;
    for (const IndexObject& object : objects) {
      const auto old = before.extract(object.name);
      if (!old) {
        statements.push_back(InsertIndexObject(object));
      } else if (old.mapped() != std::pair(object.state, object.changed_at)) {
        statements.push_back(UpdateIndexObject(object));
      }
    }
    for (const std::string& name : std::views::keys(before))
      statements.push_back({"DELETE FROM @lochan_v1_index_objects WHERE object_name = ?", {name}});
    session.Finish(std::move(statements));
  });
}

}  // namespace lochan
