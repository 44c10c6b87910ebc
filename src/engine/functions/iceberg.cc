#include "engine/functions/iceberg.h"

#include "core/text.h"
#include "engine/functions/lake_function.h"
#include "engine/iceberg/export.h"
#include "engine/iceberg/outside/metadata_file.h"
#include "engine/outside/outside_import.h"
#include "engine/outside/outside_scan.h"
#include "engine/outside/versions.h"
#include "formats/iceberg/locations.h"

namespace lochan::engine {
namespace {

constexpr const char* kIcebergInPlaceWarning =
    "The files stay the Iceberg table's. Lochan's cleanup never deletes them, but another DuckLake "
    "writer's may, and Iceberg's expiry deletes those that only the lake still needs";

unique_ptr<FunctionData> BindIcebergScan(ClientContext& context, TableFunctionBindInput& input,
                                         vector<LogicalType>& types, vector<string>& names) {
  if (input.inputs[0].IsNull())
    Fail(ErrorKind::kInvalid, "The path of an Iceberg table cannot be NULL");
  const std::string& path = StringValue::Get(input.inputs[0]);
  const auto load = [&] {
    MetadataFile file(context, path);
    return file.Load(file.Choose(input.named_parameters));
  };
  return BindOutsideScan(context, input, LocateIcebergTable(context, path), load, types, names);
}

// Oldest first, and without itself.
std::vector<int64_t> AncestorsOf(const iceberg::TableMetadata& metadata, int64_t id) {
  std::map<int64_t, std::optional<int64_t>> parents;
  for (const auto& snapshot : metadata.snapshots) parents[snapshot.id] = snapshot.parent;
  std::vector<int64_t> line;
  for (auto own = parents.extract(id); own; own = parents.extract(own.mapped().value_or(id)))
    line.push_back(own.key());
  return {line.rbegin(), line.rend() - (line.empty() ? 0 : 1)};
}

void ImportIceberg(Call& call) {
  MetadataFile file(call.context(), call.Text(1));
  const iceberg::TableMetadata& metadata = file.metadata();
  ImportSource source{.wanted = file.Load(file.Choose(call.named())),
                      .in_place_warning = kIcebergInPlaceWarning};
  source.load = [&](int64_t id) -> std::shared_ptr<const OutsideTable> {
    const iceberg::TableSnapshot* snapshot = metadata.FindSnapshot(id);
    return snapshot != nullptr ? file.Load(snapshot) : nullptr;
  };
  source.versions_after = [&](std::optional<int64_t> adopted) {
    std::vector<int64_t> ids = AncestorsOf(metadata, source.wanted->facts().version);
    const auto last = std::ranges::find(ids, adopted);
    if (last != ids.end()) ids.erase(ids.begin(), last + 1);
    return adopted == source.wanted->facts().version ? std::vector<int64_t>() : ids;
  };
  source.describe = [&](int64_t id) -> std::optional<std::string> {
    const iceberg::TableSnapshot* snapshot = metadata.FindSnapshot(id);
    if (snapshot == nullptr) return std::nullopt;
    const std::string operation(Excerpt(snapshot->operation(), 20));
    return std::format("Iceberg snapshot {} of {}{}{}", id,
                       FormatInstant(InstantOfMillis(snapshot->millis)),
                       operation.empty() ? "" : ": ", operation);
  };
  ImportOutsideTable(call, source);
}

void ExportIceberg(Call& call) {
  LakeTransaction& transaction = call.transaction();
  IcebergExport request{.at = call.ChosenSnapshot(), .dry_run = call.Flag("dry_run")};
  request.table = RequireTable(transaction, call.NamedText("schema"), call.Text(0), request.at);
  if (call.argument_count() > 1) request.folder = call.Text(1);
  if (const auto count = call.Named("snapshots")) request.snapshots = count->GetValue<int64_t>();
  if (request.snapshots < 1) Fail(ErrorKind::kInvalid, "`snapshots` must be at least 1");
  if (!request.at) RequireCommitted(transaction, *request.table);
  const Publication made = ExportAsIceberg(transaction, request);
  call.Emit({iceberg::PathOfLocation(made.file), ValueOrNull(made.metadata.snapshot_id),
             Value::BIGINT(std::ssize(made.metadata.snapshots)),
             request.dry_run ? Value(made.text) : Value()});
}

}  // namespace

TableFunction IcebergScanFunction() {
  TableFunction function = OutsideScanFunction("lochan_iceberg_scan", BindIcebergScan);
  function.named_parameters = VersionParameters(LogicalType::VARCHAR);
  return function;
}

std::vector<LakeFunction> IcebergFunctions() {
  const LogicalType text = LogicalType::VARCHAR;
  const LogicalType count = LogicalType::BIGINT;
  named_parameter_type_map_t of_export = Call::SnapshotParameters();
  of_export.insert({{"schema", text}, {"snapshots", count}, {"dry_run", LogicalType::BOOLEAN}});
  return {ImportFunction("lochan_import_iceberg", "iceberg_snapshot_id", VersionParameters(text),
                         ImportIceberg),
          {.name = "lochan_export_iceberg",
           .arguments = {text, text},
           .optional_arguments = 1,
           .named = of_export,
           .columns = {{"metadata_path", text},
                       {"iceberg_snapshot_id", count},
                       {"snapshots", count},
                       {"metadata", text}},
           .run = ExportIceberg,
           .runs_sql = true}};
}

}  // namespace lochan::engine
