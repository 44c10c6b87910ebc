#include "cli/function_commands.h"
#include "cli/terminal.h"

namespace lochan::cli {
namespace {

bool ShowCluster(FunctionCommands& commands) {
  commands.Connect(/*reads_only=*/true);
  commands.Execute("lochan_cluster_status");
  if (commands.format() != OutputFormat::kTable) {
    commands.PrintOutcome();
  } else if (!commands.HasOutcome()) {
    Print("No server has joined the lake with --cluster\n");
  } else {
    commands.PrintOutcome("node, address, zone, state, rf, last_heartbeat, problem");
    Print("\n");
    commands.PrintOutcome(
        "address, watermark, drained_through, lag_seconds, undrained_bytes, "
        "batches_short_of_copies AS short_of_copies, copy_bytes AS copies_bytes",
        "state IN ('running', 'missing', 'fenced')");
  }
  return commands.HasOutcome("state = 'running'") &&
         !commands.HasOutcome("problem IS NOT NULL OR state = 'fenced'");
}

}  // namespace

void AddClusterCommands(FunctionCommands& commands) {
  commands.BeginGroup("Servers");
  CLI::App& cluster =
      commands.AddFamily("cluster", "Show the nodes of a cluster, or declare a loss");
  commands.AddUnder(cluster, "status",
                    "Show each node's state, lag, watermarks and undrained bytes",
                    [&] { return ShowCluster(commands); });

  const auto declare =
      commands.AddUnder(cluster, "declare-loss", "Give up the rows of a node whose copies are gone",
                        [&] { return commands.Follow({"lochan_declare_loss"}); });
  declare.Argument("NODE", "As `cluster status` names it")->required();
  declare.Text("--reason", "reason", "What happened, for the record");
}

}  // namespace lochan::cli
