#include "cli/function_commands.h"

#include <format>

#include "cli/open_lake.h"
#include "cli/options.h"
#include "cli/progress_bar.h"
#include "cli/table.h"
#include "cli/terminal.h"

namespace lochan::cli {

CLI::Option* FunctionCommands::Command::Table(const std::string& help) const {
  return app_.add_option_function<std::string>(
      "TABLE", [&call = call_](const std::string& name) { call.SetTable(name); },
      "NAME or SCHEMA.NAME" + (help.empty() ? "" : "; " + help));
}

CLI::Option* FunctionCommands::Command::Argument(const std::string& name,
                                                 const std::string& help) const {
  return app_.add_option_function<std::string>(
      name, [&call = call_](const std::string& text) { call.AddText(text); }, help);
}

CLI::Option* FunctionCommands::Command::Text(const std::string& option,
                                             const std::string& parameter,
                                             const std::string& help) const {
  return app_.add_option_function<std::string>(
      option,
      [&call = call_, parameter](const std::string& text) {
        call.named[parameter] = QuoteText(text);
      },
      help);
}

CLI::Option* FunctionCommands::Command::Choice(const std::string& option,
                                               const std::string& parameter,
                                               const std::vector<std::string>& words,
                                               const std::string& help) const {
  return Text(option, parameter, help)->check(CLI::IsMember(words));
}

CLI::Option* FunctionCommands::Command::Count(const std::string& option,
                                              const std::string& parameter,
                                              const std::string& help) const {
  return app_.add_option_function<uint32_t>(
      option,
      [&call = call_, parameter](uint32_t count) { call.named[parameter] = std::to_string(count); },
      help);
}

CLI::Option* FunctionCommands::Command::Flag(const std::string& option,
                                             const std::string& parameter, const std::string& help,
                                             const std::string& value) const {
  return app_.add_flag_callback(
      option, [&call = call_, parameter, value] { call.named[parameter] = value; }, help);
}

CLI::Option* FunctionCommands::Command::List(const std::string& option,
                                             const std::string& parameter,
                                             const std::string& help) const {
  const auto take = [&call = call_, parameter](const std::vector<std::string>& items) {
    std::string list;
    for (const std::string& item : items) list += item.empty() ? "" : QuoteText(item) + ", ";
    call.named[parameter] = std::format("[{}]", list);
  };
  return app_.add_option_function<std::vector<std::string>>(option, take, help)
      ->allow_extra_args(false);
}

CLI::Option* FunctionCommands::Command::Pairs(const std::string& option,
                                              const std::string& parameter,
                                              const std::string& help) const {
  const auto take = [&call = call_, option, parameter](const std::vector<std::string>& items) {
    std::string map;
    for (const std::string& item : items) {
      const size_t equals = item.rfind('=');
      if (equals == std::string::npos) throw CLI::ValidationError(option, "it takes COLUMN=VALUE");
      map += std::format("{}: {}, ", QuoteText(item.substr(0, equals)),
                         QuoteText(item.substr(equals + 1)));
    }
    call.named[parameter] = std::format("MAP {{{}}}", map);
  };
  return app_.add_option_function<std::vector<std::string>>(option, take, help)
      ->allow_extra_args(false);
}

void FunctionCommands::Command::Snapshot() const {
  Text("--version", "version", "A snapshot's id, or a tag");
  Text("--timestamp", "timestamp", "A time, such as \"2025-01-31 09:00+01\"");
}

void FunctionCommands::Command::CommitNote() const {
  Text("--author", "author", "Of the new snapshot");
  Text("-m,--message", "message", "Of the new snapshot");
}

FunctionCommands::Command FunctionCommands::Add(const std::string& name, const std::string& help,
                                                std::function<bool()> run) {
  const Command command = AddUnder(app_, name, help, std::move(run));
  command.app().group(group_);
  return command;
}

CLI::App& FunctionCommands::AddFamily(const std::string& name, const std::string& help) {
  return *app_.add_subcommand(name, help)->group(group_)->require_subcommand(1);
}

FunctionCommands::Command FunctionCommands::AddUnder(CLI::App& family, const std::string& name,
                                                     const std::string& help,
                                                     std::function<bool()> run) {
  CLI::App& command = *family.add_subcommand(name, help)->group("Commands");
  AddLake(command, location_, options_);
  AddFormat(command, format_);
  runs_[&command] = std::move(run);
  return {command, call_};
}

FunctionCommands::Command FunctionCommands::Add(const std::string& name, const std::string& help,
                                                const Plan& plan) {
  return Add(name, help, [this, plan] { return Follow(plan); });
}

bool FunctionCommands::RunChosen() {
  const CLI::App* command = &app_;
  while (!command->get_subcommands().empty()) command = command->get_subcommands()[0];
  const auto chosen = runs_.find(command);
  if (chosen == runs_.end()) return true;
  WatchForInterrupts();
  return chosen->second();
}

Connection& FunctionCommands::Connect(bool reads_only) {
  if (reads_only) options_.mode = OpenMode::kReadOnly;
  if (!connection_) UseConnection(ConnectToLake(location_, options_));
  return *connection_;
}

void FunctionCommands::UseConnection(Connection connection) {
  cancel_.reset();
  cancel_.emplace(connection_.emplace(std::move(connection)));
}

void FunctionCommands::Execute(const std::string& function) {
  const ProgressBar bar(Connect());
  ThrowIfInterrupted();
  connection_->Execute("CREATE OR REPLACE TEMP TABLE outcome AS FROM " + call_.Sql(function),
                       call_.parameters);
}

bool FunctionCommands::HasOutcome(const std::string& condition) {
  return connection_->Query("FROM temp.outcome WHERE " + condition).Next();
}

Result FunctionCommands::ReadableOutcome(const std::string& columns, const std::string& condition) {
  const std::string rows = std::format("SELECT {} FROM temp.outcome WHERE {}", columns, condition);
  std::string values;
  for (const Result shape = connection_->Query(rows + " LIMIT 0");
       const ResultColumn& column : shape.columns()) {
    std::string value = QuoteName(column.name);
    std::string_view name = column.name;
    if (column.type.ends_with("[]"))
      value = std::format("array_to_string({}, '{} ')", value, name == "tags" ? ',' : ';');
    if (column.type == "TIMESTAMP WITH TIME ZONE")
      value = std::format("date_trunc('second', {})", value);
    if (constexpr std::string_view kBytes = "_bytes"; name.ends_with(kBytes)) {
      value = std::format("format_bytes({})", value);
      name.remove_suffix(kBytes.size());
    }
    values += std::format("{} AS {}, ", value, QuoteName(name));
  }
  return connection_->Query(std::format("SELECT {} FROM ({})", values, rows));
}

void FunctionCommands::PrintOutcome(const std::string& columns, const std::string& condition) {
  if (format_ == OutputFormat::kTable) {
    auto rows = ReadableOutcome(columns, condition);
    PrintTable(rows, "");
  } else {
    auto rows = connection_->Query("FROM temp.outcome");
    PrintResult(rows, format_);
  }
}

void FunctionCommands::PrintOutcomeAsList(const std::string& columns) {
  if (format_ != OutputFormat::kTable) return PrintOutcome();
  auto rows = ReadableOutcome(columns);
  PrintAsList(rows);
}

void FunctionCommands::Stream(const std::string& function) {
  const ProgressBar bar(Connect());
  auto rows = connection_->Query("FROM " + call_.Sql(function), call_.parameters);
  PrintResult(rows, format_);
}

bool FunctionCommands::Follow(const Plan& plan) {
  Connect(plan.reads_only);
  Execute(plan.function);
  if (format_ == OutputFormat::kTable && !HasOutcome()) {
    Print(plan.if_none + "\n");
  } else {
    PrintOutcome();
    FlushOutput();
    if (!plan.afterwards.empty()) Report(plan.afterwards);
  }
  return plan.problems.empty() || !HasOutcome(plan.problems);
}

}  // namespace lochan::cli
