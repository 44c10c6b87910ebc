#include "engine/steward/history.h"

#include "catalog/own/tags.h"
#include "core/text.h"
#include "engine/errors.h"
#include "engine/functions/lake_function.h"
#include "engine/settings.h"
#include "engine/steward/changed_tables.h"
#include "engine/steward/diff.h"
#include "engine/steward/directory.h"
#include "engine/steward/table_text.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

std::map<SnapshotId, std::vector<std::string>> TagsBySnapshot(const Call& call) {
  const Patience patience = PatienceOf(call.context());
  Session session(call.lake().pool(), Session::Mode::kRead, patience);
  std::map<SnapshotId, std::vector<std::string>> tags;
  for (const auto& [name, snapshot] : LoadTags(session)) tags[snapshot].push_back(name);
  return tags;
}

void ListLog(Call& call) {
  History history(call.transaction());
  if (const auto name = call.TableName()) history.LimitTo(call.NamedText("schema"), *name);
  auto tags = TagsBySnapshot(call);
  auto left = call.Named("last").value_or(Value::UBIGINT(UINT64_MAX)).GetValue<uint64_t>();
  history.Walk([&](const SnapshotRecord& record) {
    if (left-- == 0) return false;
    const auto& [snapshot, changes, note] = record;
    call.Emit({snapshot.id.value, ToValue(snapshot.time), ValueOrNull(note.author),
               ValueOrNull(note.message), ListValueOf(history.Describe(record)),
               ListValueOf(tags[snapshot.id])});
    return true;
  });
}

TableVersions ChosenVersions(const Call& call) {
  const Snapshot to = call.ChosenSnapshot("to_").value_or(call.transaction().snapshot());
  auto from = call.ChosenSnapshot("from_");
  if (!from) {
    History history(call.transaction());
    history.LimitTo(call.NamedText("schema"), call.Text(0));
    from = history.BeforeLastChange(to.id);
  }
  return FindVersions(call.transaction(), call.NamedText("schema"), call.Text(0), *from, to);
}

std::string ExpandDiff(Call& call) {
  const TableVersions versions = ChosenVersions(call);
  const Table& table = versions.after ? *versions.after : *versions.before;
  return RowDiffSql(
      call.transaction(), versions,
      ColumnsNamed(table, call.NamedList("key").value_or(std::vector<std::string>())));
}

void ListSchemaChanges(Call& call) {
  for (const auto& [change, column, before, after] : DiffSchemas(ChosenVersions(call)))
    call.Emit({change, ValueOrNull(column), ValueOrNull(before), ValueOrNull(after)});
}

void ListChangedTables(Call& call) {
  const Snapshot to = call.ChosenSnapshot("to_").value_or(call.transaction().snapshot());
  auto from = call.ChosenSnapshot("from_");
  const History history(call.transaction());
  if (!from) from = history.BeforeLastChange(to.id);
  for (const auto& [id, schema, name, kind, change] :
       FindChangedTables(call.transaction(), *from, to))
    call.Emit({schema, name, kind, change, history.LastNameOf(id)});
}

void GiveNameAt(Call& call) {
  const Snapshot at = call.ChosenSnapshot().value_or(call.transaction().snapshot());
  History history(call.transaction());
  history.LimitTo(call.NamedText("schema"), call.Text(0));
  if (const auto id = history.SubjectAt(at)) {
    const Directory directory(call.transaction(), at);
    const Listed listed = directory.Entry(*id);
    call.Emit({listed.schema.name, listed.member.name, listed.kind()});
  }
}

std::string ExpandChanges(Call& call) {
  const auto [from, to, before, after] = ChosenVersions(call);
  if (!after || (before && before->id != after->id)) {
    Fail(
        ErrorKind::kInvalid,
        "\"{}\" was dropped or replaced after snapshot {}, which ends its changes. Compare the two "
        "versions with a diff",
        call.Text(0), from.id.value);
  }
  const auto text = [](const std::string& name) { return Quote(name, '\''); };
  return std::format(
      "FROM system.main.ducklake_table_changes({}, {}, {}, {}, {}) WHERE {} ORDER BY 1, 2, 3 DESC",
      text(call.transaction().catalog().GetName()),
      text(call.transaction().DefinitionsAt(to)->FindSchema(after->schema_id)->name),
      text(after->name), std::min(from.id.Next(), to.id).value, to.id.value, from.id != to.id);
}

}  // namespace

std::vector<LakeFunction> HistoryFunctions() {
  const LogicalType text = LogicalType::VARCHAR;
  named_parameter_type_map_t between = Call::SnapshotParameters("from_");
  between.merge(Call::SnapshotParameters("to_"));
  const named_parameter_type_map_t of_lake = between;
  between["schema"] = text;
  named_parameter_type_map_t keyed = between;
  keyed["key"] = LogicalType::ANY;
  named_parameter_type_map_t at = Call::SnapshotParameters();
  at["schema"] = text;
  return {
      {.name = "lochan_log",
       .arguments = {text},
       .optional_arguments = 1,
       .named = {{"schema", text}, {"last", LogicalType::UBIGINT}},
       .columns = {{"snapshot_id", LogicalType::BIGINT},
                   {"snapshot_time", LogicalType::TIMESTAMP_TZ},
                   {"author", text},
                   {"message", text},
                   {"changes", LogicalType::LIST(text)},
                   {"tags", LogicalType::LIST(text)}},
       .run = ListLog},
      {.name = "lochan_diff", .arguments = {text}, .named = keyed, .expand = ExpandDiff},
      {.name = "lochan_schema_diff",
       .arguments = {text},
       .named = between,
       .columns = {{"change", text}, {"column_name", text}, {"before", text}, {"after", text}},
       .run = ListSchemaChanges},
      {.name = "lochan_changed_tables",
       .named = of_lake,
       .columns = {{"schema_name", text},
                   {"table_name", text},
                   {"kind", text},
                   {"change", text},
                   {"last_name", text}},
       .run = ListChangedTables},
      {.name = "lochan_name_at",
       .arguments = {text},
       .named = at,
       .columns = {{"schema_name", text}, {"table_name", text}, {"kind", text}},
       .run = GiveNameAt},
      {.name = "lochan_changes", .arguments = {text}, .named = between, .expand = ExpandChanges},
  };
}

}  // namespace lochan::engine
