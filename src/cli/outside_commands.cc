#include <memory>

#include "cli/function_commands.h"
#include "cli/open_lake.h"
#include "cli/terminal.h"
#include "lochan/error.h"

namespace lochan::cli {
namespace {

// A lake is made if need be, but not for a table that cannot be read.
void ConnectToImport(FunctionCommands& commands, const std::string& format,
                     const std::string& path) {
  try {
    commands.Connect();
    return;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
  }
  ConnectToScratchLake().Execute("DESCRIBE FROM lochan_" + format + "_scan(" + QuoteText(path) +
                                 ")");
  commands.options().mode = OpenMode::kCreate;
  commands.UseConnection(ConnectToLake(commands.location(), commands.options()));
}

bool ImportOutside(FunctionCommands& commands, const std::string& format, const std::string& path) {
  commands.call().AddText(path);
  ConnectToImport(commands, format, path);
  commands.Execute("lochan_import_" + format);
  commands.PrintOutcome("* EXCLUDE (warning)");
  FlushOutput();
  auto warnings = commands.Connect().Query("SELECT DISTINCT warning FROM temp.outcome");
  while (warnings.Next()) {
    if (const auto text = warnings.Text(0)) Report(std::string(*text));
  }
  return true;
}

// `title` is the format as people write it.
FunctionCommands::Command AddImportOf(FunctionCommands& commands, CLI::App& family,
                                      const std::string& title, const std::string& path_help) {
  const auto path = std::make_shared<std::string>();
  const auto import =
      commands.AddUnder(family, "import", "Adopt " + title + " table, or catch up with it",
                        [&commands, format = family.get_name(), path] {
                          return ImportOutside(commands, format, *path);
                        });
  import.Table()->required();
  import.app().add_option("PATH", *path, path_help)->required();
  import.Text("--timestamp", "timestamp", "The version at that time");
  import.Flag("--history", "history", "Make a snapshot of each version");
  import.Flag("--in-place", "in_place", "Leave the files where they are, and copy nothing");
  import.Flag("--replace", "replace", "Even if the table has rows from elsewhere");
  import.CommitNote();
  return import;
}

void AddDeltaCommands(FunctionCommands& commands) {
  CLI::App& family = commands.AddFamily("delta", "Import and export Delta tables");
  const auto import = AddImportOf(commands, family, "a Delta", "The Delta table's folder or URL");
  import.Text("--version", "version", "Delta's version; by default, the latest");
  import.Text("--partition-time-zone", "partition_time_zone",
              "Of the writer of partition values without an offset; by default, UTC");

  const auto exported = commands.AddUnder(
      family, "export", "Write a table as Delta, or bring that up to date",
      [&] { return commands.Follow({.function = "lochan_export_delta", .reads_only = true}); });
  exported.Table()->required();
  exported.Argument("PATH", "A folder or URL outside the lake")->required();
  exported.Snapshot();
}

bool ExportIceberg(FunctionCommands& commands) {
  commands.Connect(/*reads_only=*/true);
  commands.Execute("lochan_export_iceberg");
  auto metadata = commands.Connect().Query("SELECT metadata FROM temp.outcome");
  if (const auto text = metadata.Next() ? metadata.Text(0) : std::nullopt) {
    Print(std::string(*text) + "\n");
  } else {
    commands.PrintOutcome("* EXCLUDE (metadata)");
  }
  return true;
}

void AddIcebergCommands(FunctionCommands& commands) {
  CLI::App& family = commands.AddFamily("iceberg", "Import and export Iceberg tables");
  AddImportOf(commands, family, "an Iceberg", "The Iceberg table's folder, or a metadata file")
      .Text("--version", "version", "A snapshot's id, a tag or a branch; by default, the current");

  const auto exported =
      commands.AddUnder(family, "export", "Write Iceberg's metadata for a table's files",
                        [&] { return ExportIceberg(commands); });
  exported.Table()->required();
  exported.Argument("PATH", "A folder or URL; by default, one in the lake");
  exported.Snapshot();
  exported.Count("--snapshots", "snapshots", "How many of the newest to include; by default, 100");
  exported.Flag("--dry-run", "dry_run", "Print the metadata, and write nothing");
}

}  // namespace

void AddOutsideCommands(FunctionCommands& commands) {
  commands.BeginGroup("Data");
  AddDeltaCommands(commands);
  AddIcebergCommands(commands);
}

}  // namespace lochan::cli
