#include "engine/iceberg/export.h"

#include "engine/files/create_once.h"
#include "engine/iceberg/outside/metadata_file.h"
#include "formats/iceberg/locations.h"

namespace lochan::engine {
namespace {

// Not by the table's UUID, since a table that is replaced each night should keep its export.
constexpr const char* kExportOfProperty = "lochan.export-of";

void RequireOwnExport(const iceberg::TableMetadata& before, const iceberg::TableMetadata& now,
                      const std::string& folder) {
  const auto is_ours = [](const iceberg::TableSnapshot& snapshot) {
    return snapshot.summary.contains(iceberg::kLakeSnapshotKey);
  };
  const auto of = before.properties.find(kExportOfProperty);
  const bool is_of_table =
      of != before.properties.end() && of->second == now.properties.at(kExportOfProperty);
  if (is_of_table && std::ranges::all_of(before.snapshots, is_ours)) return;
  Fail(ErrorKind::kInvalid, "The Iceberg table \"{}\" {}. Export to another folder", folder,
       is_of_table ? "has been changed by another writer"
                   : "is not an export of this lake's table of that name");
}

// Readers that find it stale or missing look for the files themselves.
void WriteVersionHint(ClientContext& context, const std::string& folder, int64_t version) {
  const std::string path = folder + iceberg::kVersionHint;
  RemoveIfThere(FileSystem::GetFileSystem(context), path);
  static_cast<void>(CreateOnce(context, path, std::to_string(version)));
}

}  // namespace

Publication ExportAsIceberg(LakeTransaction& transaction, const IcebergExport& request) {
  ClientContext& context = transaction.client();
  Lake& lake = transaction.catalog().lake();
  const auto definitions = transaction.DefinitionsAt(request.at);
  const Schema& schema = *definitions->FindSchema(request.table->schema_id);
  Publisher::Request publishing{
      .context = context,
      .lake = lake,
      .table = request.table,
      .through = request.at.value_or(transaction.snapshot()),
      .folders = FoldersOf(context, lake.data_path(), schema, *request.table),
      .snapshots = request.snapshots,
      .is_export = request.folder.has_value(),
      .dry_run = request.dry_run,
      .check = [&context] {
        if (context.interrupted) throw InterruptException();
      }};
  if (!request.folder && request.at)
    Fail(ErrorKind::kInvalid, "An export of an earlier snapshot needs a folder of its own");
  if (!request.folder) return *Publisher().Publish(publishing);

  const std::string folder = publishing.folders.served =
      LocateIcebergTable(context, *request.folder);
  if (!folder.ends_with('/'))
    Fail(ErrorKind::kInvalid, "Name a folder to export to, and not a file");
  iceberg::TableMetadata marked;
  marked.properties[kExportOfProperty] =
      std::format("{} {}.{}", schema.uuid, schema.name, request.table->name);
  const auto newest = FindNewestMetadata(context, folder);
  std::string text_before;
  if (newest) {
    const auto parse = [&](std::string_view bytes) {
      return iceberg::ParseMetadata(text_before = bytes);
    };
    RequireOwnExport(ReadIcebergFile(context, *newest, parse), marked, folder);
  }
  Publication made = *Publisher().Publish(publishing);
  made.metadata.properties.insert_or_assign(kExportOfProperty,
                                            marked.properties[kExportOfProperty]);
  made.text = iceberg::TextOfMetadata(made.metadata);
  const int64_t last = newest ? iceberg::VersionOfMetadataFile(FileNameOf(*newest)).value_or(0) : 0;
  const int64_t version = made.text == text_before ? last : last + 1;
  made.file = std::format("{}v{}.metadata.json", made.folders.metadata(), version);
  if (request.dry_run) return made;
  if (version != last && !CreateOnce(context, made.file, made.text)) {
    Fail(ErrorKind::kConflict, "Another writer has made \"{}\". Run the export again", made.file);
  }
  WriteVersionHint(context, made.folders.metadata(), version);
  return made;
}

}  // namespace lochan::engine
