#include "engine/outside/outside_import.h"

#include "engine/attach/inner_sql.h"

namespace lochan::engine {

void ImportOutsideTable(Call& call, const ImportSource& source) {
  const bool in_place = call.Flag("in_place");
  TableAdopter adopter(call.context(),
                       {call.NamedText("schema").value_or(DEFAULT_SCHEMA), call.Text(0), in_place,
                        call.Flag("replace"), source.reading},
                       source.load);
  const auto step = [&](LakeTransaction& transaction,
                        const std::shared_ptr<const OutsideTable>& table) {
    const int64_t version = table->facts().version;
    const AdoptionStep done = adopter.Adopt(transaction, table);
    CommitNote note = transaction.note();
    if (auto author = call.NamedText("author")) note.author = std::move(author);
    if (auto message = call.NamedText("message")) note.message = std::move(message);
    if (!note.message) note.message = source.describe(version);
    transaction.SetNote(std::move(note));
    call.Emit({version < 0 ? Value() : Value(version), done.rows, done.files_added,
               done.files_copied, done.files_removed,
               in_place ? Value(source.in_place_warning) : Value()});
  };
  if (in_place) DUCKDB_LOG_WARNING(call.context(), source.in_place_warning);
  if (!call.Flag("history")) return step(call.transaction(), source.wanted);
  call.RequireOwnTransaction("An import with history");
  InnerSql sql(call.context(), InnerSql::Lakes::kInOwnTransactions);
  const auto commit = [&](const std::shared_ptr<const OutsideTable>& table) {
    sql.Run("BEGIN");
    step(LakeTransaction::Of(sql.context(), call.transaction().catalog()), table);
    sql.Run("COMMIT");
  };
  for (const int64_t version :
       source.versions_after(adopter.AdoptedVersion(call.transaction(), *source.wanted))) {
    const auto table = source.load(version);
    if (!source.is_whole || source.is_whole(*table)) commit(table);
  }
  commit(source.wanted);
}

LakeFunction ImportFunction(const char* name, const char* version_column,
                            named_parameter_type_map_t named, void (*run)(Call&)) {
  const LogicalType text = LogicalType::VARCHAR;
  const LogicalType count = LogicalType::BIGINT;
  for (const char* parameter : {"schema", "author", "message"}) named[parameter] = text;
  for (const char* parameter : {"history", "in_place", "replace"})
    named[parameter] = LogicalType::BOOLEAN;
  return {.name = name,
          .arguments = {text, text},
          .named = std::move(named),
          .columns = {{version_column, count},
                      {"row_count", count},
                      {"files_added", count},
                      {"files_linked", count},
                      {"files_removed", count},
                      {"warning", text}},
          .run = run,
          .writes = true,
          .runs_sql = true};
}

}  // namespace lochan::engine
