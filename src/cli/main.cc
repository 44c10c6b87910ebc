#include <CLI/CLI.hpp>
#include <csignal>
#include <format>
#include <string>

#include "cli/completion.h"
#include "cli/function_commands.h"
#include "cli/interrupt.h"
#include "cli/options.h"
#include "cli/serve_command.h"
#include "cli/sql_command.h"
#include "cli/terminal.h"
#include "lochan/error.h"

namespace lochan::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kMisused = 2;
constexpr int kSignalled = 128;

constexpr const char* kFooter = R"(Examples:
  lochan import mylake flights flights.csv
  lochan sql mylake "SELECT origin, count(*) FROM flights GROUP BY origin"
  lochan sql mylake --format json < report.sql)";

void AddSqlOptions(CLI::App& command, SqlCommand& sql, OpenOptions& options) {
  command.add_option_function<std::string>(
      "SQL", [&sql](const std::string& text) { sql.sql = text; },
      "Statements to run; by default, standard input, or a shell");
  AddFormat(command, sql.format);
  command.add_flag_callback(
      "--read-only", [&options] { options.mode = OpenMode::kReadOnly; }, "Refuse every change");
}

// CLI11 would repeat stray arguments, and they may be the rest of an unquoted connection string.
std::string DescribeStray(const std::string& argument) {
  if (argument.starts_with("--") && argument.find(' ') != std::string::npos) {
    return "SQL that starts with a comment looks like an option; put -- before it";
  }
  if (argument.starts_with('-')) return "Unknown option " + argument.substr(0, argument.find('='));
  return "Unexpected argument; name a command, such as sql or import, and put quotes around spaces";
}

int Main(int argc, char** argv) {
  std::string location;
  OpenOptions options{.remove_if_unused = true, .stop = InterruptToken()};
  SqlCommand sql;
  std::string shell;

  CLI::App app("Lochan, a lakehouse in the DuckLake format.", "lochan");
  app.set_version_flag("--version", std::format("lochan {}", Version()));
  app.allow_extras()->require_subcommand(0, 1);
  auto& sql_command =
      *app.add_subcommand("sql", "Run SQL on a lake, or open a shell on it")->group("Data");
  AddLake(sql_command, location, options);
  AddSqlOptions(sql_command, sql, options);
  FunctionCommands commands(app, location, options);
  for (auto* add : {AddTransferCommands, AddOutsideCommands, AddHistoryCommands,
                    AddDirectoryCommands, AddSearchCommands, AddUpkeepCommands, AddSafetyCommands,
                    AddTokenCommands, AddClusterCommands})
    add(commands);
  ServeCommand serve(app);
  auto& completion =
      *app.add_subcommand("completion", "Print the script that completes these commands in a shell")
           ->group("Other");
  completion.add_option("SHELL", shell, "As in: source <(lochan completion bash)")
      ->required()
      ->check(CLI::IsMember({"bash", "fish", "zsh"}));
  auto& extension =
      *app.add_subcommand("extension", "Print the path of the DuckDB extension, for LOAD")
           ->group("Other");
  app.footer(kFooter);
  app.get_formatter()->enable_footer_formatting(false);

  try {
    app.parse(argc, argv);
    for (const auto& stray : app.remaining(true)) {
      if (stray != "--") throw CLI::ValidationError(DescribeStray(stray));
    }
    if (app.get_subcommands().empty())
      throw CLI::RequiredError("A command, such as sql or import,");
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    Report(std::format("{}; see lochan --help", error.what()));
    return kMisused;
  }

  if (sql_command) sql.Run(location, options);
  if (completion) Print(CompletionScript(app, shell));
  if (extension) Print(InstalledFile("lib/lochan.duckdb_extension") + '\n');
  serve.RunIfChosen();
  const bool is_well = commands.RunChosen();
  FlushOutput();
  return is_well ? 0 : kFailed;
}

// A shell stops a loop only if the program died of the signal, not if it exited.
int FailOrResignal() {
  const int signal = InterruptSignal();
  if (signal == 0) return kFailed;
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  std::raise(signal);
  return kSignalled + signal;
}

}  // namespace
}  // namespace lochan::cli

int main(int argc, char** argv) {
  namespace cli = lochan::cli;
  std::signal(SIGPIPE, SIG_IGN);
  try {
    return cli::Main(argc, argv);
  } catch (const cli::OutputClosed&) {
    return cli::kSignalled + SIGPIPE;
  } catch (const std::exception& error) {
    cli::Report(error.what());
    return cli::FailOrResignal();
  }
}
