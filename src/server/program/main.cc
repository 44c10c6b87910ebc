// `lochan serve` and `lochan ui` hand over to this program, so that the other commands need not
// load gRPC and Arrow. Its arguments are SETTING=VALUE, and are not for users.

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <format>
#include <span>

#include "server/events.h"
#include "server/page/alone.h"
#include "server/serve.h"
#include "server/sql/databases.h"

namespace {

void Execute(const std::string& program, const std::map<std::string, std::string>& flags) {
  std::vector<std::string> words = {program};
  for (const auto& [setting, value] : flags) words.push_back(std::format("{}={}", setting, value));
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  // Or the ports and the state folder's lock might stay taken.
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    if (const int file = std::stoi(entry.path().filename()); file > STDERR_FILENO)
      fcntl(file, F_SETFD, FD_CLOEXEC);
  }
  execv(arguments[0], arguments.data());
  throw std::system_error(errno, std::generic_category(), "Cannot start " + program);
}

int RunPageAlone(const lochan::server::Config& config) try {
  lochan::server::ServePageAlone(config);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "lochan: %s\n", error.what());
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  namespace server = lochan::server;
  std::signal(SIGPIPE, SIG_IGN);
  // Each request takes and frees blocks that the C library would map anew, at a tenth of all time.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  mallopt(M_ARENA_MAX, 4);
  server::Config config;
  std::map<std::string, std::string> flags;
  try {
    for (const std::string_view argument : std::span(argv, argc).subspan(1)) {
      const size_t equals = argument.find('=');
      flags[std::string(argument.substr(0, equals))] = argument.substr(equals + 1);
    }
    config =
        flags.erase("page_alone") > 0 ? server::LoadPageConfig(flags) : server::LoadConfig(flags);
    // Before anything is made. The gate looks again.
    if (!server::IsOnLoopback(config) && server::LacksTokens(config))
      server::RequireLoopback(config);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lochan: %s\n", error.what());
    return 2;
  }
  if (config.is_page_alone) return RunPageAlone(config);
  try {
    server::Serve(config, [&](const server::Address& http, const server::Address& grpc) {
      flags["http"] = http.ToString();
      flags["grpc"] = grpc.ToString();
      flags["rejoining"] = "true";
      Execute(argv[0], flags);
    });
  } catch (const std::exception& error) {
    server::LogEvent(server::Level::kError, "failed", {{"error", error.what()}});
    return 1;
  }
}
