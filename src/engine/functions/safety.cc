#include "catalog/upkeep/named_files.h"
#include "engine/errors.h"
#include "engine/files/whole_files.h"
#include "engine/functions/lake_function.h"
#include "engine/safety/backup.h"
#include "engine/safety/erase.h"
#include "engine/safety/repair.h"
#include "engine/safety/restore.h"
#include "engine/settings.h"

namespace lochan::engine {
namespace {

std::optional<ObjectId> ChosenTable(const Call& call) {
  const auto name = call.TableName();
  if (!name) return std::nullopt;
  return RequireTable(call.transaction(), call.NamedText("schema"), *name)->id;
}

// A damaged catalog or file may give text that is not UTF-8.
Value ValidText(std::string text) {
  Utf8Proc::MakeValid(text.data(), text.size());
  return {std::move(text)};
}

vector<Value> CellsOf(const Finding& finding, const RecordedTable* table, const CheckedFile* file) {
  return {std::string(ToString(finding.problem)),
          table != nullptr ? ValidText(table->schema) : Value(),
          table != nullptr ? ValidText(table->name) : Value(),
          file != nullptr ? ValidText(file->path()) : Value(), ValidText(finding.detail)};
}

void VerifyLake(Call& call) {
  Verify(call.transaction(), {ChosenTable(call), call.Flag("deep")},
         [&](const Finding& finding, const RecordedTable* table, const CheckedFile* file) {
           call.Emit(CellsOf(finding, table, file));
         });
}

void RepairLake(Call& call) {
  call.RequireOwnTransaction("lochan_repair");
  constexpr std::array kRemedies = {"replaced", "dropped", "left"};
  Repair(
      call.transaction(),
      {ChosenTable(call), call.NamedText("backup"), call.Flag("drop_lost"), call.Flag("dry_run")},
      [&](Remedy remedy, const Finding& finding, const RecordedTable* table,
          const CheckedFile* file) {
        vector<Value> cells = CellsOf(finding, table, file);
        cells.insert(cells.begin(), Value(kRemedies.at(static_cast<size_t>(remedy))));
        call.Emit(cells);
      });
}

void RestoreSnapshot(Call& call) {
  call.RequireOwnTransaction("lochan_restore");
  const auto snapshot = call.ChosenSnapshot();
  if (!snapshot) Fail(ErrorKind::kInvalid, "Say what to restore, with version or snapshot_time");
  LakeTransaction& transaction = call.transaction();
  const auto name = call.TableName();
  const std::vector<RestoredTable> tables =
      name
          ? std::vector{RestoreTable(transaction, call.NamedText("schema").value_or(DEFAULT_SCHEMA),
                                     *name, *snapshot, call.Flag("follow_renames"))}
          : RestoreLake(transaction, *snapshot);
  transaction.SetNote(
      {call.NamedText("author"),
       call.NamedText("message").value_or(std::format("Restored snapshot {}", snapshot->id.value)),
       std::nullopt});
  for (const RestoredTable& table : tables)
    call.Emit({table.schema, table.name, table.action, table.files_linked});
}

void EraseDeleted(Call& call) {
  call.RequireOwnTransaction("lochan_erase");
  EraseDeletedRows(
      call.transaction(),
      {call.NamedText("schema").value_or(DEFAULT_SCHEMA), call.TableName(), call.Flag("dry_run")},
      [&](const char* action, const RecordedTable* table, const std::string& subject) {
        call.Emit({action, table != nullptr ? Value(table->schema) : Value(),
                   table != nullptr ? Value(table->name) : Value(), subject});
      });
}

void BackUpLake(Call& call) {
  const BackupResult done = BackUp(call.transaction(), {call.Text(0), call.NamedText("data_path"),
                                                        call.NamedText("metadata_schema")});
  call.Emit({done.snapshot.value, done.files_copied, done.bytes_copied, done.files_removed});
}

void ClaimDataPath(Call& call) {
  Lake& lake = call.lake();
  const Patience patience = PatienceOf(call.context());
  std::vector<std::string> paths = LoadNamedFiles(lake, patience).in_use;
  std::erase_if(paths,
                [&](const std::string& path) { return !path.starts_with(lake.data_path()); });
  // Two tell a wrong path from a lake that has lost a file.
  if (!paths.empty() && !OpenIfThere(call.context(), paths.front()) &&
      !OpenIfThere(call.context(), paths.back())) {
    Fail(ErrorKind::kInvalid,
         "The lake's files are not in \"{}\": there is no \"{}\". Move them first, or check the "
         "path",
         lake.data_path(), paths.back());
  }
  lake.home().Claim(lake.data_path(), patience);
  call.Emit({lake.data_path()});
}

}  // namespace

std::vector<LakeFunction> SafetyFunctions() {
  const LogicalType text = LogicalType::VARCHAR;
  const LogicalType flag = LogicalType::BOOLEAN;
  const LogicalType count = LogicalType::BIGINT;
  const child_list_t<LogicalType> problems = {{"problem", text},
                                              {"schema_name", text},
                                              {"table_name", text},
                                              {"path", text},
                                              {"detail", text}};
  child_list_t<LogicalType> remedies = problems;
  remedies.insert(remedies.begin(), {"action", text});
  named_parameter_type_map_t restoring = Call::SnapshotParameters();
  restoring["follow_renames"] = LogicalType::BOOLEAN;
  restoring.insert({{"schema", text}, {"author", text}, {"message", text}});
  return {
      {.name = "lochan_verify",
       .arguments = {text},
       .optional_arguments = 1,
       .named = {{"schema", text}, {"deep", flag}},
       .columns = problems,
       .run = VerifyLake},
      {.name = "lochan_repair",
       .arguments = {text},
       .optional_arguments = 1,
       .named = {{"schema", text}, {"backup", text}, {"drop_lost", flag}, {"dry_run", flag}},
       .columns = remedies,
       .run = RepairLake,
       .writes = true},
      {.name = "lochan_restore",
       .arguments = {text},
       .optional_arguments = 1,
       .named = restoring,
       .columns =
           {{"schema_name", text}, {"table_name", text}, {"action", text}, {"files_linked", count}},
       .run = RestoreSnapshot,
       .writes = true},
      {.name = "lochan_erase",
       .arguments = {text},
       .optional_arguments = 1,
       .named = {{"schema", text}, {"dry_run", flag}},
       .columns =
           {{"action", text}, {"schema_name", text}, {"table_name", text}, {"subject", text}},
       .run = EraseDeleted,
       .writes = true},
      {.name = "lochan_backup",
       .arguments = {text},
       .named = {{"data_path", text}, {"metadata_schema", text}},
       .columns = {{"snapshot_id", count},
                   {"files_copied", count},
                   {"bytes_copied", count},
                   {"files_removed", count}},
       .run = BackUpLake},
      {.name = "lochan_claim_data_path",
       .columns = {{"data_path", text}},
       .run = ClaimDataPath,
       .writes = true},
  };
}

}  // namespace lochan::engine
