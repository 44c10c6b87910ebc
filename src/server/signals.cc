#include "server/signals.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace lochan::server {
namespace {

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (int signal : {SIGINT, SIGTERM}) sigaddset(&signals, signal);
  return signals;
}

}  // namespace

void BlockStopSignals() {
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

int AwaitStopSignal(std::chrono::milliseconds longest) {
  const sigset_t signals = StopSignals();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(longest);
  const timespec wait{seconds.count(), std::chrono::nanoseconds(longest - seconds).count()};
  return std::max(sigtimedwait(&signals, nullptr, &wait), 0);
}

ExitAtStopSignal::ExitAtStopSignal()
    : watch_(std::chrono::milliseconds(20), [](const std::stop_token&) {
        if (const int signal = AwaitStopSignal({})) _exit(128 + signal);
      }) {}

}  // namespace lochan::server
