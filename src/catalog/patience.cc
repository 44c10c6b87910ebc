#include "catalog/patience.h"

#include "core/error.h"

namespace lochan {

Wait::Wait(const Patience& patience, std::string_view what) : patience_(patience), what_(what) {
  Restart();
}

void Wait::Check() const {
  if (patience_.is_cancelled && patience_.is_cancelled()) {
    throw Error(ErrorKind::kCancelled, "Cancelled while waiting for {}", what_);
  }
  if (std::chrono::steady_clock::now() >= deadline_) {
    throw Error(ErrorKind::kUnavailable,
                "Timed out after {} ms of waiting for {}. See what is holding it up, or raise "
                "lochan_catalog_timeout_ms",
                patience_.timeout.count(), what_);
  }
}

void Wait::Restart() { deadline_ = std::chrono::steady_clock::now() + patience_.timeout; }

std::unique_lock<std::timed_mutex> LockPatiently(std::timed_mutex& mutex,
                                                 const Patience& patience) {
  WaitFor(patience, "another thread's read of the catalog",
          [&](auto slice) { return mutex.try_lock_for(slice); });
  return {mutex, std::adopt_lock};
}

}  // namespace lochan
