#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "catalog/patience.h"

namespace lochan {

// Lets threads that ask the catalog the same thing share one read. Each gets the result of a read
// that began after it asked, so it sees all that had been committed by then.
template <typename Result>
class SharedRead {
 public:
  // Only the thread that ran a failed `read` hears of it. Another then runs its own.
  template <typename Read>
  Result Get(const Patience& patience, const Read& read) {
    const Wait wait(patience, "another thread's read of the catalog");
    std::unique_lock lock(mutex_);
    const int64_t too_early = begun_;
    while (is_reading_ && succeeded_ <= too_early) {
      wait.Check();
      ended_.wait_for(lock, Wait::kSlice);
    }
    if (succeeded_ > too_early) return result_;

    is_reading_ = true;
    ++begun_;
    lock.unlock();
    try {
      Result result = read();
      lock.lock();
      result_ = result;
      succeeded_ = begun_;
      End(lock);
      return result;
    } catch (...) {
      if (!lock) lock.lock();
      End(lock);
      throw;
    }
  }

 private:
  void End(std::unique_lock<std::mutex>& lock) {
    is_reading_ = false;
    lock.unlock();
    ended_.notify_all();
  }

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable ended_;
  bool is_reading_ = false;
  // Reads are numbered from 1.
  int64_t begun_ = 0;
  int64_t succeeded_ = 0;
  Result result_;
};

}  // namespace lochan
