#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <string_view>

namespace lochan {

// How long a caller will wait on the catalog.
struct Patience {
  std::chrono::milliseconds timeout = std::chrono::seconds(60);  // For each single wait.
  std::function<bool()> is_cancelled;                            // May be empty.
};

// One wait. Whoever waits does so in short slices, and calls Check() between them.
class Wait {
 public:
  static constexpr std::chrono::milliseconds kSlice{50};

  // `what` completes "waiting for". Both arguments must outlive the wait.
  Wait(const Patience& patience, std::string_view what);

  // Throws kCancelled, or kUnavailable once the time is up.
  void Check() const;
  // There was progress, so the time starts again.
  void Restart();

 private:
  const Patience& patience_;
  std::string_view what_;
  std::chrono::steady_clock::time_point deadline_;
};

// Waits until `try_for`, given a slice of time, says that it succeeded.
template <typename TryFor>
void WaitFor(const Patience& patience, std::string_view what, const TryFor& try_for) {
  const Wait wait(patience, what);
  while (!try_for(Wait::kSlice)) wait.Check();
}

std::unique_lock<std::timed_mutex> LockPatiently(std::timed_mutex& mutex, const Patience& patience);

}  // namespace lochan
