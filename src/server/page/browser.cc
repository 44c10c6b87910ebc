#include "server/page/browser.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <thread>

namespace lochan::server {
namespace {

std::string VariableOrEmpty(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// It gets none of our signals, files or blocked signals, since it may well outlive us.
void StartApart(std::string program, std::string argument) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  std::error_code unknown;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", unknown)) {
    if (const int file = std::stoi(entry.path().filename()); file > STDERR_FILENO)
      posix_spawn_file_actions_addclose(&actions, file);
  }
  const std::array<char*, 3> words = {program.data(), argument.data(), nullptr};
  if (pid_t child = 0;
      posix_spawnp(&child, words[0], &actions, &attributes, words.data(), environ) == 0)
    std::thread([child] { waitpid(child, nullptr, 0); }).detach();
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
}

}  // namespace

BrowserLaunch::BrowserLaunch(const std::string& url) {
  constexpr std::string_view kEnding = ".html";
  const std::string chosen = VariableOrEmpty("BROWSER");
  if ((chosen + VariableOrEmpty("DISPLAY") + VariableOrEmpty("WAYLAND_DISPLAY")).empty()) return;
  std::error_code unknown;
  std::string path =
      std::filesystem::temp_directory_path(unknown) / std::format("lochan-XXXXXX{}", kEnding);
  const int file = mkstemps(path.data(), kEnding.size());
  if (file < 0) return;
  path_ = path;
  const std::string page =
      std::format(R"(<!doctype html><meta http-equiv="refresh" content="0;url={}">)", url);
  const bool is_written = write(file, page.data(), page.size()) == std::ssize(page);
  close(file);
  if (is_written) StartApart(chosen.empty() ? "xdg-open" : chosen, path_);
}

BrowserLaunch::~BrowserLaunch() {
  if (!path_.empty()) unlink(path_.c_str());
}

}  // namespace lochan::server
