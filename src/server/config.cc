#include "server/config.h"

#include <toml++/toml.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <functional>

#include "core/datasets.h"
#include "core/error.h"
#include "core/text.h"
#include "server/units.h"
#include "stream/member.h"

namespace lochan::server {
namespace {

constexpr int64_t kDrainBytesPerRequestByte = 24;

using Setter = std::function<void(std::string_view)>;
using Setters = std::map<std::string, Setter>;

template <typename T, typename Parse>
Setter SetterOf(T& field, Parse parse) {
  return [&field, parse = std::move(parse)](std::string_view text) { field = parse(text); };
}

std::string AsIs(std::string_view text) { return std::string(text); }

// `least` and `most` are spelled as a user would.
auto SizeBetween(const char* least, const std::string& most) {
  return [=](std::string_view text) {
    const int64_t bytes = ParseSize(text);
    if (bytes >= ParseSize(least) && bytes <= ParseSize(most)) return bytes;
    throw Error(ErrorKind::kInvalid, "from {} to {}", least, most);
  };
}

int64_t ParseCopies(std::string_view text) {
  constexpr int64_t kMost = 9;
  if (const auto copies = ParseInteger(text); copies > 0 && copies <= kMost) return *copies;
  throw Error(ErrorKind::kInvalid, "a whole number from 1 to {}", kMost);
}

Duration ParseLease(std::string_view text) {
  const Duration lease = ParseDuration(text);
  if (lease >= std::chrono::seconds(1) && lease <= stream::MemberOptions::kLongestLease)
    return lease;
  throw Error(ErrorKind::kInvalid, "from 1s to 10m");
}

Setters SettersOf(Config& config) {
  const auto most_request = std::format("{}MiB", Config::kMostRequestBytes / Config::kMebibyte);
  return {
      {"data_path", SetterOf(config.data_path, AsIs)},
      {"override_data_path", SetterOf(config.override_data_path, ParseSwitch)},
      {"metadata_schema", SetterOf(config.metadata_schema, AsIs)},
      {"catalog_timeout", SetterOf(config.catalog_timeout, ParseDuration)},
      {"state", SetterOf(config.state, AsIs)},
      {"http", SetterOf(config.http, ParseAddress)},
      {"grpc", SetterOf(config.grpc, ParseAddress)},
      {"advertise", SetterOf(config.advertise, ParseAddress)},
      {"cluster.enabled", SetterOf(config.is_in_cluster, ParseSwitch)},
      {"cluster.rf", SetterOf(config.copies, ParseCopies)},
      {"cluster.zone", SetterOf(config.zone, AsIs)},
      {"cluster.lease", SetterOf(config.lease, ParseLease)},
      {"tls.certificate", SetterOf(config.tls_certificate, AsIs)},
      {"tls.key", SetterOf(config.tls_key, AsIs)},
      {"audit_log", SetterOf(config.audit_log, AsIs)},
      {"flight.idle_timeout", SetterOf(config.flight_idle_timeout, ParseDuration)},
      {"flight.message_size", SetterOf(config.flight_message_bytes, SizeBetween("1KB", "2GB"))},
      {"drain.window", SetterOf(config.window, ParseDuration)},
      {"drain.size", SetterOf(config.drain_bytes, ParseSize)},
      {"drain.grace", SetterOf(config.grace, ParseDuration)},
      {"drain.memory", SetterOf(config.drain_memory_bytes, SizeBetween("384MiB", "1000TB"))},
      {"limits.request_size", SetterOf(config.request_bytes, SizeBetween("1KB", most_request))},
      {"limits.log_size", SetterOf(config.log_bytes, SizeBetween("64KB", "1000TB"))},
      {"limits.partitions", SetterOf(config.partitions, ParseCount)},
      {"query.timeout", SetterOf(config.query_timeout, ParseDuration)},
      {"query.memory", SetterOf(config.query_memory_bytes, SizeBetween("16MB", "1000TB"))},
      {"query.concurrency", SetterOf(config.queries, ParseCount)},
      {"iceberg.snapshots", SetterOf(config.iceberg_snapshots, ParseCount)},
      {"upkeep.enabled", SetterOf(config.does_upkeep, ParseSwitch)},
      {"upkeep.interval", SetterOf(config.upkeep_interval, ParseDuration)},
      {"upkeep.expire_after", SetterOf(config.expire_after, ParseDuration)},
      {"upkeep.remove_orphans", SetterOf(config.removes_orphans, ParseSwitch)},
  };
}

Setters SettersOf(DatasetConfig& dataset) {
  return {{"time", SetterOf(dataset.wishes.time, AsIs)},
          {"key", SetterOf(dataset.wishes.key, SplitNames)},
          {"sequence", SetterOf(dataset.wishes.sequence, AsIs)},
          {"retention", SetterOf(dataset.retention, ParseDuration)}};
}

// `called` is how the user named it.
void Apply(const Setters& setters, const std::string& name, std::string_view value,
           const std::string& called) {
  const auto setter = setters.find(name);
  if (setter == setters.end()) {
    std::vector<std::string> known;
    for (const auto& entry : setters) known.push_back(entry.first);
    throw Error(ErrorKind::kInvalid, "{} is not a setting. These are: {}", called,
                Join(known, ", "));
  }
  try {
    setter->second(value);
  } catch (const Error& expected) {
    throw Error(ErrorKind::kInvalid, "{} must be {}", called, expected.what());
  }
}

class ConfigFile {
 public:
  ConfigFile(std::string path, Config& config) : path_(std::move(path)), config_(config) {}

  void Read() {
    if (std::error_code ignored;
        !std::filesystem::exists(path_, ignored) || std::filesystem::is_directory(path_, ignored))
      throw Error(ErrorKind::kInvalid, "There is no file {} to read settings from", path_);
    try {
      ReadTable(toml::parse_file(path_), "");
    } catch (const toml::parse_error& error) {
      throw Error(ErrorKind::kInvalid, "{}, line {}: {}", path_, error.source().begin.line,
                  error.description());
    }
  }

 private:
  std::string Called(const toml::node& value, const std::string& name) const {
    return std::format("{}, line {}: {}", path_, value.source().begin.line, name);
  }

  std::string TextOf(const toml::node& value, const std::string& name) const {
    if (const auto* text = value.as_string()) return text->get();
    if (const auto* number = value.as_integer()) return std::to_string(number->get());
    if (const auto* flag = value.as_boolean()) return flag->get() ? "true" : "false";
    if (value.is_array() && value.is_homogeneous(toml::node_type::string)) {
      std::vector<std::string> names;
      for (const toml::node& element : *value.as_array()) names.push_back(TextOf(element, name));
      return Join(names, ",");
    }
    throw Error(ErrorKind::kInvalid, "{} must be in quotes", Called(value, name));
  }

  void ReadTable(const toml::table& table, const std::string& prefix) {
    for (const auto& [key, value] : table) {
      const std::string name = prefix + std::string(key.str());
      if (!value.is_table()) {
        Apply(SettersOf(config_), name, TextOf(value, name), Called(value, name));
      } else if (prefix == "datasets.") {
        ReadDataset(*value.as_table(), std::string(key.str()));
      } else {
        ReadTable(*value.as_table(), name + ".");
      }
    }
  }

  // [datasets.otel.logs] is two tables to TOML, and one name to its writer.
  void ReadDataset(const toml::table& table, const std::string& dataset) {
    for (const auto& [key, value] : table) {
      const std::string name(key.str());
      if (value.is_table()) {
        ReadDataset(*value.as_table(), dataset + "." + name);
      } else {
        Apply(SettersOf(config_.datasets[DatasetName(dataset)]), name, TextOf(value, name),
              Called(value, name));
      }
    }
  }

  std::string path_;
  Config& config_;
};

std::string VariableOf(const std::string& setting) {
  std::string name = "LOCHAN_";
  for (char c : setting) name += c == '.' ? '_' : static_cast<char>(std::toupper(c));
  return name;
}

std::optional<std::string> ValueOfVariable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr && *value != '\0' ? std::optional(value) : std::nullopt;
}

std::string OptionOf(const std::string& setting) {
  if (setting == "query.memory") return "--memory-limit";
  return "--" + (setting.starts_with("cluster.") ? setting.substr(setting.find('.') + 1) : setting);
}

void CheckCluster(const Config& config) {
  if (!config.is_in_cluster && config.copies > 1)
    throw Error(ErrorKind::kInvalid, "A server alone keeps one copy. --rf needs --cluster");
  if (config.is_in_cluster && config.lake.starts_with("duckdb:")) {
    throw Error(ErrorKind::kInvalid,
                "Only one process can open a DuckDB file. A cluster needs another catalog");
  }
  const bool has_port = !config.advertise || config.advertise->port != 0;
  if (config.is_in_cluster && (config.advertise.value_or(config.http).is_wildcard() || !has_port)) {
    throw Error(ErrorKind::kInvalid,
                "Peers cannot reach {}. Say where they reach the HTTP port with --advertise",
                config.advertise.value_or(config.http).ToString());
  }
}

}  // namespace

std::string Address::ToString() const {
  return host.find(':') == std::string::npos ? std::format("{}:{}", host, port)
                                             : std::format("[{}]:{}", host, port);
}

std::vector<std::string> SplitNames(std::string_view list) {
  std::vector<std::string> names;
  for (std::string_view name : SplitOutsideQuotes(list, ',')) {
    name.remove_prefix(std::min(name.find_first_not_of(' '), name.size()));
    names.push_back(Unquote(name.substr(0, name.find_last_not_of(' ') + 1)));
  }
  return names;
}

bool IsOnLoopback(const Config& config) {
  return IsLoopback(config.http.host) && IsLoopback(config.grpc.host);
}

void RequireLoopback(const Config& config) {
  if (IsOnLoopback(config) || config.salvage) return;
  throw Error(
      ErrorKind::kInvalid,
      "{} must be on loopback while the lake has no live token. Make one with `lochan token "
      "create`",
      IsLoopback(config.http.host) ? "--grpc" : "--http");
}

Config LoadPageConfig(const std::map<std::string, std::string>& flags) {
  Config config;
  config.is_page_alone = true;
  config.query_timeout = std::chrono::days(1);
  config.query_memory_bytes = sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE);
  Setters setters = SettersOf(config);
  setters["lake"] = SetterOf(config.lake, AsIs);
  setters["read_only"] = SetterOf(config.is_read_only, ParseSwitch);
  setters["browser"] = SetterOf(config.opens_browser, ParseSwitch);
  setters["port"] = SetterOf(config.page_port, [](std::string_view text) {
    return ParseAddress(std::format("localhost:{}", text)).port;
  });
  for (const auto& [name, value] : flags) Apply(setters, name, value, OptionOf(name));
  return config;
}

Config LoadConfig(const std::map<std::string, std::string>& flags) {
  Config config;
  const auto file =
      flags.contains("config") ? flags.at("config") : ValueOfVariable("LOCHAN_CONFIG");
  if (file) ConfigFile(*file, config).Read();
  Setters setters = SettersOf(config);
  for (const auto& [name, setter] : setters) {
    if (const auto value = ValueOfVariable(VariableOf(name)))
      Apply(setters, name, *value, VariableOf(name));
  }
  setters["config"] = [](std::string_view) {};
  setters["lake"] = SetterOf(config.lake, AsIs);
  setters["salvage"] = SetterOf(config.salvage, ParseSwitch);
  setters["rejoining"] = SetterOf(config.is_rejoining, ParseSwitch);
  for (const auto& [name, value] : flags) Apply(setters, name, value, OptionOf(name));
  if (config.state.empty()) {
    throw Error(ErrorKind::kInvalid,
                "Name a folder for the log with --state. It holds rows until they are drained, so "
                "it must be on a disk that lasts");
  }
  if (config.tls_certificate.empty() != config.tls_key.empty())
    throw Error(ErrorKind::kInvalid, "TLS needs both --tls-cert and --tls-key");
  CheckCluster(config);
  // Or it could acknowledge a row that it cannot drain.
  if (config.drain_memory_bytes < kDrainBytesPerRequestByte * config.request_bytes) {
    throw Error(ErrorKind::kInvalid, "drain.memory must be at least {} times limits.request_size",
                kDrainBytesPerRequestByte);
  }
  return config;
}

}  // namespace lochan::server
