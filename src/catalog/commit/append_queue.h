#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <span>

#include "catalog/commit/request.h"

namespace lochan {

// Gathers the appends that threads commit at once, so that they share one catalog transaction and
// one sync. The thread that has waited longest commits for all. Safe to use from any thread.
class AppendQueue {
 public:
  // Must not throw.
  using CommitGroup = std::function<void(std::span<CommitRequest* const>)>;

  // Returns once some thread's `commit` has had the request. If it throws, none has.
  void Join(CommitRequest& request, const CommitGroup& commit);

 private:
  static constexpr size_t kLargestGroup = 256;

  struct Waiter {
    enum class State : uint8_t { kQueued, kTaken, kDone };

    CommitRequest& request;
    State state = State::kQueued;
    std::condition_variable wake;
  };

  void WakeNextLeader();

  std::mutex mutex_;
  std::deque<Waiter*> queue_;
  bool has_leader_ = false;
};

}  // namespace lochan
