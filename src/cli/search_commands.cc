#include <unistd.h>

#include <format>
#include <utility>

#include "cli/function_commands.h"
#include "cli/progress_bar.h"
#include "cli/terminal.h"

namespace lochan::cli {
namespace {

// Takes an option that is the command's own, and gives its SQL.
std::string TakeOption(FunctionCall& call, const std::string& name, const std::string& otherwise) {
  auto given = call.named.extract(name);
  return given ? given.mapped() : otherwise;
}

bool WantsColour(const std::string& when) {
  const char* refusal = std::getenv("NO_COLOR");
  if (when != QuoteText("auto")) return when == QuoteText("always");
  return isatty(STDOUT_FILENO) == 1 && (refusal == nullptr || *refusal == '\0');
}

// lochan_grep puts each match between STX and ETX.
void PrintMarked(std::string_view line, bool has_colour) {
  for (size_t mark = 0; (mark = line.find_first_of("\2\3")) != std::string_view::npos;
       line.remove_prefix(mark + 1)) {
    Print(Printable(line.substr(0, mark)));
    if (has_colour) Print(line[mark] == '\2' ? "\x1b[1;31m" : "\x1b[0m");
  }
  Print(Printable(line) + '\n');
}

// False, as with grep, if nothing matches. CSV and JSON say that themselves.
bool Grep(FunctionCommands& commands) {
  FunctionCall& call = commands.call();
  const bool has_colour = WantsColour(TakeOption(call, "color", QuoteText("auto")));
  const std::string most = TakeOption(call, "limit", "ALL");
  const bool counts = call.TakeFlag("count");
  const bool prints_lines = !counts && commands.format() == OutputFormat::kTable;
  if (prints_lines) call.named["marked"] = "true";
  const std::string query = std::format("FROM {} LIMIT {}", call.Sql("lochan_grep"), most);
  Connection& connection = commands.Connect(/*reads_only=*/true);
  const ProgressBar bar(connection);
  Result rows = connection.Query(counts ? std::format("SELECT count(*) FROM ({})", query) : query,
                                 call.parameters);
  if (!counts && !prints_lines) {
    PrintResult(rows, commands.format());
    return true;
  }
  bool has_found = false;
  while (rows.Next()) {
    const auto first = rows.Text(0);
    has_found |= !counts || first != "0";
    if (first) Print(std::string(*first) + (counts ? '\n' : ' '));
    if (!counts) PrintMarked(rows.Text(1).value_or(""), has_colour);
  }
  return has_found;
}

void AddRange(const FunctionCommands::Command& command) {
  command.Text("--since", "since", "A time, such as \"2025-01-31 09:00+01\"");
  command.Text("--until", "until", "A time, which is not included");
  command.Text("--time-column", "time_column",
               "For those; by default, the first of dates or times");
}

// The table, or a folder in its place. Gives that option.
CLI::Option* AddIndexed(const FunctionCommands::Command& command, FunctionCall& call) {
  const auto take = [&call](const std::string& name) {
    const size_t colon = name.find(':');
    const std::string format = name.substr(0, colon);
    const bool is_outside =
        colon != std::string::npos && (format == "delta" || format == "iceberg");
    if (!is_outside && !name.ends_with('/')) return call.SetTable(name);
    call.named["format"] = QuoteText(is_outside ? format : "parquet");
    call.AddText(name.substr(is_outside ? colon + 1 : 0));
  };
  return command.app().add_option_function<std::string>(
      "TABLE", take,
      "NAME or SCHEMA.NAME; a folder of Parquet files, with a slash at its end; delta:PATH; or "
      "iceberg:PATH");
}

void AddIndexCommands(FunctionCommands& commands) {
  CLI::App& family = commands.AddFamily("index", "Create, refresh, list and drop search indexes");
  const auto add = [&](const char* name, const char* help, const FunctionCommands::Plan& plan) {
    return commands.AddUnder(family, name, help,
                             [&commands, plan] { return commands.Follow(plan); });
  };
  const auto add_column = [&](const FunctionCommands::Command& command, bool is_required) {
    AddIndexed(command, commands.call())->required(is_required);
    command.Argument("COLUMN", "The column's name")->required(is_required);
    command.Choice("--kind", "kind", {"text", "key"}, "For parts of texts, or for whole ids");
  };
  const auto create = add("create", "Index a column, as text unless --kind says otherwise",
                          {"lochan_create_index"});
  add_column(create, true);
  AddRange(create);
  create.Flag("--exact", "exact", "Keep every token, however many random ids there are");
  create.Flag("--no-build", "build", "Leave the work to refresh, maintain or the server", "false");

  const auto refresh =
      add("refresh", "Index new files, merge small objects and remove dead ones",
          {.function = "lochan_refresh_indexes", .if_none = "There are no indexes"});
  add_column(refresh, false);
  AddRange(refresh);
  refresh.Flag("--verify", "verify", "Read every object, and make those again that are damaged");
  refresh.Flag("--dry-run", "dry_run", "Only count the files that would be indexed");

  AddIndexed(
      add("list", "Show each index's size and coverage",
          {.function = "lochan_indexes", .reads_only = true, .if_none = "There are no indexes"}),
      commands.call());
  add_column(add("drop", "Remove a column's indexes", {"lochan_drop_index"}), true);
}

}  // namespace

void AddSearchCommands(FunctionCommands& commands) {
  commands.BeginGroup("Search");
  const auto grep = commands.Add("grep", "Print the rows that contain a text, oldest first",
                                 [&] { return Grep(commands); });
  grep.Table()->required();
  grep.Argument("PATTERN", "A text; put -- before one that starts with a hyphen")->required();
  grep.Flag("-E,--regex", "regex", "It is a regular expression");
  grep.Flag("-i,--ignore-case", "ignore_case", "Whatever its case");
  grep.List("--column", "columns", "Where to look; by default, in those that have a text index");
  AddRange(grep);
  grep.Count("-m,--limit", "limit", "At most so many rows");
  grep.Flag("-c,--count", "count", "Only count the rows");
  grep.Choice("--color", "color", {"auto", "always", "never"}, "When to highlight the matches");
  AddIndexCommands(commands);
}

}  // namespace lochan::cli
