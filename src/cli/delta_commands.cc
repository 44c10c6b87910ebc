#include <memory>

#include "cli/function_commands.h"
#include "cli/open_lake.h"
#include "cli/terminal.h"
#include "lochan/error.h"

namespace lochan::cli {
namespace {

// A lake is made if need be, but not for a table that cannot be read.
void ConnectForDelta(FunctionCommands& commands, const std::string& path) {
  try {
    commands.Connect();
    return;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
  }
  ConnectToScratchLake().Execute("DESCRIBE FROM lochan_delta_scan(" + QuoteText(path) + ")");
  commands.options().mode = OpenMode::kCreate;
  commands.UseConnection(ConnectToLake(commands.location(), commands.options()));
}

bool ImportDelta(FunctionCommands& commands, const std::string& path) {
  commands.call().AddText(path);
  ConnectForDelta(commands, path);
  commands.Execute("lochan_import_delta");
  commands.PrintOutcome("* EXCLUDE (warning)");
  FlushOutput();
  auto warnings = commands.Connect().Query("SELECT DISTINCT warning FROM temp.outcome");
  while (warnings.Next()) {
    if (const auto text = warnings.Text(0)) Report(std::string(*text));
  }
  return true;
}

}  // namespace

void AddDeltaCommands(FunctionCommands& commands) {
  commands.BeginGroup("Data");
  CLI::App& family = commands.AddFamily("delta", "Import and export Delta tables");
  const auto path = std::make_shared<std::string>();
  const auto import =
      commands.AddUnder(family, "import", "Adopt a Delta table, or catch up with it",
                        [&, path] { return ImportDelta(commands, *path); });
  import.Table()->required();
  import.app().add_option("PATH", *path, "The Delta table's folder or URL")->required();
  import.Text("--version", "version", "Delta's version; by default, the latest");
  import.Text("--timestamp", "timestamp", "The version at that time");
  import.Flag("--history", "history", "Make a snapshot of each version");
  import.Flag("--in-place", "in_place", "Leave the files where they are, and copy nothing");
  import.Flag("--replace", "replace", "Even if the table has rows from elsewhere");
  import.Text("--partition-time-zone", "partition_time_zone",
              "Of the writer of partition values without an offset; by default, UTC");
  import.CommitNote();

  const auto exported = commands.AddUnder(
      family, "export", "Write a table as Delta, or bring that up to date",
      [&] { return commands.Follow({.function = "lochan_export_delta", .reads_only = true}); });
  exported.Table()->required();
  exported.Argument("PATH", "A folder or URL outside the lake")->required();
  exported.Snapshot();
}

}  // namespace lochan::cli
