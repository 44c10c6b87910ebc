#include "engine/functions/delta.h"

#include "engine/attach/inner_sql.h"
#include "engine/delta/delta_log.h"
#include "engine/delta/export_log.h"
#include "engine/errors.h"
#include "engine/files/whole_files.h"
#include "engine/functions/lake_function.h"
#include "engine/outside/adopt_table.h"
#include "engine/outside/outside_scan.h"

namespace lochan::engine {
namespace {

constexpr const char* kZoneParameter = "partition_time_zone";
constexpr const char* kInPlaceWarning =
    "The files stay the Delta table's. Lochan's cleanup never deletes them, but another DuckLake "
    "writer's may, and Delta's VACUUM deletes those that only the lake still needs";

named_parameter_type_map_t DeltaParameters() {
  return {{"version", LogicalType::BIGINT},
          {"timestamp", LogicalType::ANY},  // DuckDB would read a text in UTC.
          {"snapshot_time", LogicalType::ANY},
          {kZoneParameter, LogicalType::VARCHAR}};
}

std::string ZoneAmong(const named_parameter_map_t& named) {
  const auto found = named.find(kZoneParameter);
  return found == named.end() || found->second.IsNull() ? kUtc : found->second.ToString();
}

unique_ptr<FunctionData> BindDeltaScan(ClientContext& context, TableFunctionBindInput& input,
                                       vector<LogicalType>& types, vector<string>& names) {
  if (input.inputs[0].IsNull())
    Fail(ErrorKind::kInvalid, "The path of a Delta table cannot be NULL");
  const std::string& path = StringValue::Get(input.inputs[0]);
  named_parameter_map_t& named = input.named_parameters;
  std::string key = LocateFolder(*context.db, path);
  for (auto& [name, value] : std::map(named.begin(), named.end())) {
    const bool is_time = DeltaParameters().at(name) == LogicalType::ANY;
    key += std::format(
        "\n{} {}", name,
        (is_time ? value.CastAs(context, LogicalType::TIMESTAMP_TZ) : value).ToString());
  }
  const auto load = [&] {
    DeltaLog log(context, path, ZoneAmong(named));
    return log.Load(log.Choose(named));
  };
  return BindOutsideScan(context, input, key, load, types, names);
}

class DeltaImport {
 public:
  explicit DeltaImport(Call& call)
      : call_(call),
        log_(call.context(), call.Text(1), ZoneAmong(call.named())),
        wanted_(log_.Load(log_.Choose(call.named()))),
        adopter_(call.context(),
                 {call.NamedText("schema").value_or(DEFAULT_SCHEMA), call.Text(0),
                  call.Flag("in_place"), call.Flag("replace"), ZoneAmong(call.named())},
                 [this](int64_t version) { return LoadIfThere(version); }) {}

  void Run() {
    if (call_.Flag("in_place")) DUCKDB_LOG_WARNING(call_.context(), kInPlaceWarning);
    if (!call_.Flag("history")) return Step(call_.transaction(), wanted_);
    call_.RequireOwnTransaction("An import with history");
    const int64_t last = wanted_->facts().version;
    const int64_t next = adopter_.AdoptedVersion(call_.transaction(), *wanted_).value_or(-1) + 1;
    InnerSql sql(call_.context(), InnerSql::Lakes::kInOwnTransactions);
    for (int64_t version = std::min(std::max(next, log_.oldest()), last); version <= last;
         ++version) {
      const auto source = version == last ? wanted_ : log_.Load(version);
      if (version < last && !IsWhole(*source)) continue;
      sql.Run("BEGIN");
      Step(LakeTransaction::Of(sql.context(), call_.transaction().catalog()), source);
      sql.Run("COMMIT");
    }
  }

 private:
  std::shared_ptr<const DeltaTable> LoadIfThere(int64_t version) {
    return version >= log_.oldest() && version <= log_.latest() ? log_.Load(version) : nullptr;
  }

  // VACUUM removes the files of versions that the log still has.
  bool IsWhole(const DeltaTable& table) {
    const auto is_there = [&](const std::string& path) {
      const auto [known, is_new] = found_.try_emplace(path);
      if (is_new) known->second = OpenIfThere(call_.context(), path) != nullptr;
      return known->second;
    };
    return std::ranges::all_of(table.state().files, [&](const auto& file) {
      return is_there(file->path) &&
             (!file->deletions || file->deletions->path.empty() || is_there(file->deletions->path));
    });
  }

  void Step(LakeTransaction& transaction, const std::shared_ptr<const DeltaTable>& source) {
    const int64_t version = source->facts().version;
    const AdoptionStep step = adopter_.Adopt(transaction, source);
    CommitNote note = transaction.note();
    if (auto author = call_.NamedText("author")) note.author = std::move(author);
    if (auto message = call_.NamedText("message")) note.message = std::move(message);
    if (const auto commit = note.message ? std::nullopt : log_.Describe(version)) {
      note.message = std::format("Delta version {} of {}{}{}", version, FormatInstant(commit->time),
                                 commit->operation.empty() ? "" : ": ", commit->operation);
    }
    transaction.SetNote(std::move(note));
    call_.Emit({version, step.rows, step.files_added, step.files_copied, step.files_removed,
                call_.Flag("in_place") ? Value(kInPlaceWarning) : Value()});
  }

  Call& call_;
  DeltaLog log_;
  std::shared_ptr<const DeltaTable> wanted_;
  TableAdopter adopter_;
  std::unordered_map<std::string, bool> found_;
};

void ExportDelta(Call& call) {
  LakeTransaction& transaction = call.transaction();
  const auto at = call.ChosenSnapshot();
  const auto table = RequireTable(transaction, call.NamedText("schema"), call.Text(0), at);
  if (!at && (table->id.IsProvisional() || transaction.HasChanged(*table)))
    Fail(ErrorKind::kInvalid, "This transaction has changed \"{}\". Commit first", table->name);
  const std::string name = std::format(
      "{}.{}", transaction.DefinitionsAt(at)->FindSchema(table->schema_id)->name, table->name);
  const DeltaExport done =
      ExportAsDelta(transaction, name, transaction.Read(table, at), call.Text(1));
  call.Emit({done.version, done.rows, done.files_linked, done.files_written, done.files_removed});
}

}  // namespace

TableFunction DeltaScanFunction() {
  TableFunction function = OutsideScanFunction("lochan_delta_scan", BindDeltaScan);
  function.named_parameters = DeltaParameters();
  return function;
}

std::vector<LakeFunction> DeltaFunctions() {
  const LogicalType text = LogicalType::VARCHAR;
  const LogicalType count = LogicalType::BIGINT;
  named_parameter_type_map_t of_import = DeltaParameters();
  for (const char* name : {"schema", "author", "message"}) of_import[name] = text;
  for (const char* name : {"history", "in_place", "replace"})
    of_import[name] = LogicalType::BOOLEAN;
  named_parameter_type_map_t of_export = Call::SnapshotParameters();
  of_export["schema"] = text;
  return {{.name = "lochan_import_delta",
           .arguments = {text, text},
           .named = of_import,
           .columns = {{"delta_version", count},
                       {"row_count", count},
                       {"files_added", count},
                       {"files_linked", count},
                       {"files_removed", count},
                       {"warning", text}},
           .run = [](Call& call) { DeltaImport(call).Run(); },
           .writes = true,
           .runs_sql = true},
          {.name = "lochan_export_delta",
           .arguments = {text, text},
           .named = of_export,
           .columns = {{"delta_version", count},
                       {"row_count", count},
                       {"files_linked", count},
                       {"files_written", count},
                       {"files_removed", count}},
           .run = ExportDelta,
           .runs_sql = true}};
}

}  // namespace lochan::engine
