#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace lochan::server {

using Duration = std::chrono::microseconds;

struct Address {
  std::string host;  // An IPv6 address has no brackets.
  int port = 0;      // Zero for any that is free.

  std::string ToString() const;
  bool is_wildcard() const { return host == "0.0.0.0" || host == "::"; }
};

// What a request or the configuration says of a dataset of JSON. What it leaves out is left open.
struct DatasetWishes {
  std::optional<std::string> time;
  std::optional<std::vector<std::string>> key;
  std::optional<std::string> sequence;
};

struct DatasetConfig {
  DatasetWishes wishes;
  std::optional<Duration> retention;
};

// docs/serve.md describes each setting.
struct Config {
  static constexpr int64_t kMebibyte = 1 << 20;
  static constexpr int64_t kMostRequestBytes = 256 * kMebibyte;

  std::string lake;  // It may hold a password.
  std::string data_path;
  bool override_data_path = false;
  std::string metadata_schema;
  Duration catalog_timeout = std::chrono::seconds(10);

  std::string state;
  Address http{"127.0.0.1", 4318};
  Address grpc{"127.0.0.1", 4317};
  std::optional<Address> advertise;
  bool salvage = false;
  bool is_rejoining = false;  // After a fence. It is no setting.

  // Those of `lochan ui`.
  bool is_page_alone = false;
  bool is_read_only = false;
  bool opens_browser = true;
  std::optional<int> page_port;

  bool is_in_cluster = false;
  std::optional<int64_t> copies;
  std::string zone;
  Duration lease = std::chrono::seconds(10);

  std::string tls_certificate;
  std::string tls_key;
  std::string audit_log;

  Duration window = std::chrono::seconds(60);
  int64_t drain_bytes = 64 * kMebibyte;
  Duration grace = std::chrono::seconds(30);
  int64_t drain_memory_bytes = 384 * kMebibyte;

  int64_t request_bytes = 16 * kMebibyte;
  int64_t log_bytes = 10240 * kMebibyte;
  int64_t partitions = 10'000;

  Duration query_timeout = std::chrono::seconds(60);
  int64_t query_memory_bytes = 384 * kMebibyte;
  int64_t queries = 16;
  int64_t iceberg_snapshots = 100;

  Duration flight_idle_timeout = std::chrono::minutes(10);
  int64_t flight_message_bytes = 128 * kMebibyte;

  bool does_upkeep = true;
  Duration upkeep_interval = std::chrono::minutes(5);
  std::optional<Duration> expire_after;
  bool removes_orphans = false;

  std::map<std::string, DatasetConfig> datasets;  // By DatasetName().
};

// A setting comes from `flags`, or else from its LOCHAN_ variable, or else from the TOML file that
// the setting `config` names. A wrong one is kInvalid.
Config LoadConfig(const std::map<std::string, std::string>& flags);

// For `lochan ui`, which goes by its flags alone, and whose queries have the machine to themselves.
Config LoadPageConfig(const std::map<std::string, std::string>& flags);

bool IsOnLoopback(const Config& config);
// For a lake that has no live token. Throws kInvalid unless it is.
void RequireLoopback(const Config& config);

// The names between its commas.
std::vector<std::string> SplitNames(std::string_view list);

}  // namespace lochan::server
