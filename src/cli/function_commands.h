#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/function_call.h"
#include "cli/interrupt.h"
#include "cli/output.h"
#include "lochan/lake.h"

namespace lochan::cli {

// What the commands that call a lake's functions have in common.
class FunctionCommands {
 public:
  // A call, and what to make of its rows.
  struct Plan {
    std::string function;
    bool reads_only = false;
    std::string problems;  // A condition on the rows that are problems.
    std::string if_none;   // What to say in place of an empty table.
    std::string afterwards;
  };

  // One command, whose options fill in the call.
  class Command {
   public:
    Command(CLI::App& app, FunctionCall& call) : app_(app), call_(call) {}

    CLI::App& app() const { return app_; }
    CLI::Option* Table(const std::string& help = "") const;
    CLI::Option* Argument(const std::string& name, const std::string& help) const;
    CLI::Option* Text(const std::string& option, const std::string& parameter,
                      const std::string& help) const;
    CLI::Option* Choice(const std::string& option, const std::string& parameter,
                        const std::vector<std::string>& words, const std::string& help) const;
    CLI::Option* Count(const std::string& option, const std::string& parameter,
                       const std::string& help) const;
    CLI::Option* Flag(const std::string& option, const std::string& parameter,
                      const std::string& help, const std::string& value = "true") const;
    // These two may be repeated. The second takes NAME=VALUE.
    CLI::Option* List(const std::string& option, const std::string& parameter,
                      const std::string& help) const;
    CLI::Option* Pairs(const std::string& option, const std::string& parameter,
                       const std::string& help) const;
    void Snapshot() const;
    void CommitNote() const;

   private:
    CLI::App& app_;
    FunctionCall& call_;
  };

  // All three must outlive it.
  FunctionCommands(CLI::App& app, std::string& location, OpenOptions& options)
      : app_(app), location_(location), options_(options) {}

  // Commands that are added from now on are listed under that heading.
  void BeginGroup(std::string heading) { group_ = std::move(heading); }
  // `run` gives false if the lake, or the input, is left with a problem.
  Command Add(const std::string& name, const std::string& help, std::function<bool()> run);
  Command Add(const std::string& name, const std::string& help, const Plan& plan);
  // Makes a command such as `token`, whose own commands are then added under it.
  CLI::App& AddFamily(const std::string& name, const std::string& help);
  Command AddUnder(CLI::App& family, const std::string& name, const std::string& help,
                   std::function<bool()> run);
  // Runs the one that was given, if any.
  bool RunChosen();

  // For the commands' own use.
  FunctionCall& call() { return call_; }
  OpenOptions& options() { return options_; }
  const std::string& location() const { return location_; }
  OutputFormat format() const { return format_; }
  Connection& Connect(bool reads_only = false);
  void UseConnection(Connection connection);
  // Runs the call to its end, and so commits it, into temp.outcome.
  void Execute(const std::string& function);
  bool HasOutcome(const std::string& condition = "true");
  // For people, sizes get units, lists lose their brackets, and NULL is left blank.
  // A table shows those columns, of the rows that meet the condition. Sizes lose the `_bytes` of
  // their names.
  void PrintOutcome(const std::string& columns = "*", const std::string& condition = "true");
  void PrintOutcomeAsList(const std::string& columns = "*");
  // Prints rows of the user's own as they come, and as they are.
  void Stream(const std::string& function);
  bool Follow(const Plan& plan);

 private:
  Result ReadableOutcome(const std::string& columns, const std::string& condition = "true");

  CLI::App& app_;
  std::string& location_;
  OpenOptions& options_;
  std::string group_;
  std::map<const CLI::App*, std::function<bool()>> runs_;
  OutputFormat format_ = OutputFormat::kTable;
  FunctionCall call_;
  std::optional<Connection> connection_;
  std::optional<CancelOnInterrupt> cancel_;
};

void AddTransferCommands(FunctionCommands& commands);
void AddOutsideCommands(FunctionCommands& commands);
void AddHistoryCommands(FunctionCommands& commands);
void AddDirectoryCommands(FunctionCommands& commands);
void AddSearchCommands(FunctionCommands& commands);
void AddUpkeepCommands(FunctionCommands& commands);
void AddSafetyCommands(FunctionCommands& commands);
void AddTokenCommands(FunctionCommands& commands);
void AddClusterCommands(FunctionCommands& commands);

}  // namespace lochan::cli
