#include "cli/serve_command.h"

#include <unistd.h>

#include <filesystem>
#include <format>

#include "cli/interrupt.h"
#include "cli/options.h"
#include "lochan/error.h"

namespace lochan::cli {

ServeCommand::ServeCommand(CLI::App& app)
    : command_(*app.add_subcommand(
                       "serve", "Take OTLP and JSON streams, and answer SQL over HTTP and Flight")
                    ->group("Data")) {
  const auto add = [&](const std::string& option, const std::string& setting,
                       const std::string& help, const std::string& unit = "") {
    const auto set = [=, this](const std::string& value) { settings_[setting] = value + unit; };
    return command_.add_option_function<std::string>(option, set, help);
  };
  const auto add_flag = [&](const std::string& flag, const std::string& setting,
                            const std::string& help) {
    return command_.add_flag_callback(flag, [=, this] { settings_[setting] = "true"; }, help);
  };
  add("LAKE", "lake", kLakeHelp)->required();
  add("--state", "state", "A folder for the log, which holds rows until they are drained")
      ->type_name("DIR");
  add("--http", "http", "For OTLP, JSON and SQL; by default 127.0.0.1:4318")->type_name("ADDR");
  add("--grpc", "grpc", "For OTLP and Flight SQL; by default 127.0.0.1:4317")->type_name("ADDR");
  add("--tls-cert", "tls.certificate", "A certificate and its chain as PEM, for both ports")
      ->type_name("FILE");
  add("--tls-key", "tls.key", "Its private key as PEM")->type_name("FILE");
  add("--advertise", "advertise", "Where other machines reach the HTTP port")->type_name("ADDR");
  add("--config", "config", "A TOML file with further settings")->type_name("FILE");
  add_flag("--salvage", "salvage", "Drain what can be read of a damaged log, and exit");
  command_.option_defaults()->group("A cluster");
  add_flag("--cluster", "cluster.enabled", "Work as one with the lake's other servers that do");
  add("--rf", "cluster.rf", "On how many nodes a row is before it is acknowledged; by default 2")
      ->type_name("N");
  add("--zone", "cluster.zone", "Its failure domain; by default its host")->type_name("NAME");
  command_.option_defaults()->group("The lake");
  add("--data-path", "data_path", kDataPathHelp);
  add_flag("--override-data-path", "override_data_path", kOverrideHelp);
  add("--metadata-schema", "metadata_schema", kMetadataSchemaHelp);
  add("--catalog-timeout-ms", "catalog_timeout", kTimeoutHelp, "ms")->check(CLI::PositiveNumber);
  add("--memory-limit", "query.memory", "For queries, such as 1GB");
}

void ServeCommand::RunIfChosen() const {
  if (!command_) return;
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
