#include <CLI/CLI.hpp>
#include <chrono>
#include <csignal>
#include <format>
#include <limits>
#include <map>
#include <string>

#include "cli/import/import_command.h"
#include "cli/interrupt.h"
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

// An option whose value is one of a few words.
template <typename Target, typename Value = Target>
void AddChoice(CLI::App& command, const std::string& name, Target& target,
               const std::map<std::string, Value>& choices, const std::string& help) {
  const auto choose = [&target, choices](const std::string& word) { target = choices.at(word); };
  command.add_option_function<std::string>(name, choose, help)->check(CLI::IsMember(choices));
}

void AddLake(CLI::App& command, std::string& location, OpenOptions& options) {
  command
      .add_option("LAKE", location,
                  "A folder, or a catalog: postgres:dbname=..., a postgresql:// URL, sqlite:FILE "
                  "or duckdb:FILE")
      ->required();
  command.add_option("--data-path", options.data_path, "Where a catalog's Parquet files are kept");
  command.add_flag("--override-data-path", options.override_data_path,
                   "Use --data-path even though the catalog records another");
  command.add_option("--metadata-schema", options.metadata_schema,
                     "The catalog's schema that holds the lake");
  command
      .add_option_function<int>(
          "--catalog-timeout-ms",
          [&options](int limit) { options.catalog_timeout = std::chrono::milliseconds(limit); },
          "How long to wait for the catalog to answer")
      ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""));
}

void AddSqlOptions(CLI::App& command, SqlCommand& sql, OpenOptions& options) {
  command.add_option_function<std::string>(
      "SQL", [&sql](const std::string& text) { sql.sql = text; },
      "Statements to run; by default, standard input");
  AddChoice(
      command, "-f,--format", sql.format,
      {{"table", OutputFormat::kTable}, {"csv", OutputFormat::kCsv}, {"json", OutputFormat::kJson}},
      "How to print rows; by default, table");
  command.add_flag_callback(
      "--read-only", [&options] { options.mode = OpenMode::kReadOnly; }, "Refuse every change");
}

void AddImportOptions(CLI::App& command, ImportCommand& import) {
  command.add_option("TABLE", import.table, "NAME or SCHEMA.NAME; made if it does not exist")
      ->required();
  command.add_option("FILE", import.files, "CSV, JSON or Parquet; - is standard input")->required();

  auto& text = import.options;
  command.option_defaults()->group("When a file is misjudged");
  command.add_option("--encoding", text.encoding, "Such as UTF-8, ISO-8859-2 or SHIFT_JIS");
  command.add_option("--delimiter", text.delimiter, "One character, or the word tab");
  command.add_option("--skip", text.skip_lines, "How many lines come before the header");
  command.add_flag("--no-header", text.no_header, "The first row is data");
  command.add_flag("--no-quotes", text.no_quotes, "Double quotes are ordinary characters");
  command.add_option("--null", text.null_text, "Text that means NULL in every column");
  AddChoice<std::optional<DecimalMark>, DecimalMark>(
      command, "--decimal", text.conventions.decimal_mark,
      {{"point", DecimalMark::kPoint}, {"comma", DecimalMark::kComma}}, "The decimal mark");
  AddChoice<std::optional<DateOrder>, DateOrder>(
      command, "--date-order", text.conventions.date_order,
      {{"dmy", DateOrder::kDayFirst}, {"mdy", DateOrder::kMonthFirst}}, "How to read 01/02/2024");
}

// CLI11 would repeat stray arguments, and they may be the rest of an unquoted connection string.
std::string DescribeStray(const std::string& argument) {
  if (argument.starts_with("--") && argument.find(' ') != std::string::npos) {
    return "SQL that starts with a comment looks like an option; put -- before it";
  }
  if (argument.starts_with('-')) return "Unknown option " + argument.substr(0, argument.find('='));
  return "Unexpected argument; the commands are sql and import, and spaces need quotes";
}

int Main(int argc, char** argv) {
  std::string location;
  OpenOptions options{.remove_if_unused = true, .stop = InterruptToken()};
  SqlCommand sql;
  ImportCommand import;

  CLI::App app("Lochan, a lakehouse in the DuckLake format.", "lochan");
  app.set_version_flag("--version", std::format("lochan {}", Version()));
  app.allow_extras()->require_subcommand(0, 1);
  auto& sql_command = *app.add_subcommand("sql", "Run SQL on a lake");
  AddLake(sql_command, location, options);
  AddSqlOptions(sql_command, sql, options);
  auto& import_command =
      *app.add_subcommand("import", "Load files into a table, in one transaction");
  AddLake(import_command, location, options);
  AddImportOptions(import_command, import);
  app.footer(kFooter);
  app.get_formatter()->enable_footer_formatting(false);

  try {
    app.parse(argc, argv);
    for (const auto& stray : app.remaining(true)) {
      if (stray != "--") throw CLI::ValidationError(DescribeStray(stray));
    }
    if (!sql_command && !import_command) throw CLI::RequiredError("A command, sql or import,");
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    Report(std::format("{}; see lochan --help", error.what()));
    return kMisused;
  }

  if (sql_command) sql.Run(location, options);
  if (import_command) import.Run(location, options);
  FlushOutput();
  return 0;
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
