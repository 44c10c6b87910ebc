#include "cli/serve_command.h"

#include <unistd.h>

#include <filesystem>
#include <format>

#include "cli/interrupt.h"
#include "cli/options.h"
#include "lochan/error.h"

namespace lochan::cli {

ServeCommand::ServeCommand(CLI::App& app) {
  AddServe(*app.add_subcommand("serve", "Take streams, and serve SQL, Iceberg and the web page")
                ->group("Data"));
  AddUi(*app.add_subcommand("ui", "Open a lake in the browser")->group("Data"));
}

CLI::Option* ServeCommand::Add(CLI::App& command, const std::string& option,
                               const std::string& setting, const std::string& help,
                               const std::string& unit) {
  const auto set = [=, this](const std::string& value) { settings_[setting] = value + unit; };
  return command.add_option_function<std::string>(option, set, help);
}

void ServeCommand::AddFlag(CLI::App& command, const std::string& flag, const std::string& setting,
                           const std::string& help, const char* value) {
  command.add_flag_callback(flag, [=, this] { settings_[setting] = value; }, help);
}

void ServeCommand::AddServe(CLI::App& command) {
  Add(command, "LAKE", "lake", kLakeHelp)->required();
  Add(command, "--state", "state", "A folder for the log, which holds rows until they are drained")
      ->type_name("DIR");
  Add(command, "--http", "http", "For OTLP, JSON and SQL; by default 127.0.0.1:4318")
      ->type_name("ADDR");
  Add(command, "--grpc", "grpc", "For OTLP and Flight SQL; by default 127.0.0.1:4317")
      ->type_name("ADDR");
  Add(command, "--tls-cert", "tls.certificate",
      "A certificate and its chain as PEM, for both ports")
      ->type_name("FILE");
  Add(command, "--tls-key", "tls.key", "Its private key as PEM")->type_name("FILE");
  Add(command, "--advertise", "advertise", "Where other machines reach the HTTP port")
      ->type_name("ADDR");
  Add(command, "--config", "config", "A TOML file with further settings")->type_name("FILE");
  AddFlag(command, "--salvage", "salvage", "Drain what can be read of a damaged log, and exit");
  command.option_defaults()->group("A cluster");
  AddFlag(command, "--cluster", "cluster.enabled",
          "Work as one with the lake's other servers that do");
  Add(command, "--rf", "cluster.rf",
      "On how many nodes a row is before it is acknowledged; by default 2")
      ->type_name("N");
  Add(command, "--zone", "cluster.zone", "Its failure domain; by default its host")
      ->type_name("NAME");
  AddLakeOptions(command);
}

void ServeCommand::AddUi(CLI::App& command) {
  constexpr int kLastPort = 65535;
  command.callback([this] { settings_["page_alone"] = "true"; });
  Add(command, "LAKE", "lake", kLakeHelp)->required();
  Add(command, "--port", "port", "On loopback; by default 4319, or else any that is free")
      ->check(CLI::Range(0, kLastPort))
      ->type_name("N");
  AddFlag(command, "--no-browser", "browser", "Only print the link", "false");
  AddFlag(command, "--read-only", "read_only", "Refuse every change");
  AddLakeOptions(command);
}

void ServeCommand::AddLakeOptions(CLI::App& command) {
  command.option_defaults()->group("The lake");
  Add(command, "--data-path", "data_path", kDataPathHelp);
  AddFlag(command, "--override-data-path", "override_data_path", kOverrideHelp);
  Add(command, "--metadata-schema", "metadata_schema", kMetadataSchemaHelp);
  Add(command, "--catalog-timeout-ms", "catalog_timeout", kTimeoutHelp, "ms")
      ->check(CLI::PositiveNumber);
  Add(command, "--memory-limit", "query.memory", "For queries, such as 1GB");
}

void ServeCommand::RunIfChosen() const {
  if (settings_.empty()) return;
  std::vector<std::string> words = {InstalledFile("libexec/lochan-serve")};
  for (const auto& [setting, value] : settings_) words.push_back(setting + "=" + value);
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  ThrowIfInterrupted();
  execv(arguments[0], arguments.data());
  throw Error(ErrorKind::kUnavailable,
              std::format("Cannot start {}: {}", words[0], std::generic_category().message(errno)));
}

std::string InstalledFile(const std::string& relative) {
  const auto program = std::filesystem::read_symlink("/proc/self/exe");
  const auto file = program.parent_path().parent_path() / relative;
  if (std::filesystem::exists(file)) return file;
  throw Error(ErrorKind::kNotFound,
              std::format("{} is missing; install Lochan again", file.string()));
}

}  // namespace lochan::cli
