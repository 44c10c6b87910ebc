#pragma once

#include <CLI/CLI.hpp>
#include <map>
#include <string>

namespace lochan::cli {

// `serve` and `ui`.
class ServeCommand {
 public:
  explicit ServeCommand(CLI::App& app);

  // If either was given, the server takes this process over, and this does not return.
  void RunIfChosen() const;

 private:
  CLI::Option* Add(CLI::App& command, const std::string& option, const std::string& setting,
                   const std::string& help, const std::string& unit = "");
  void AddFlag(CLI::App& command, const std::string& flag, const std::string& setting,
               const std::string& help, const char* value = "true");
  void AddServe(CLI::App& command);
  void AddUi(CLI::App& command);
  void AddLakeOptions(CLI::App& command);

  std::map<std::string, std::string> settings_;
};

// A file of the installation that this program is part of. A missing one is kNotFound.
std::string InstalledFile(const std::string& relative);

}  // namespace lochan::cli
