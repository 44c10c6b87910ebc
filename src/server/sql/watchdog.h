#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <future>

#include "lochan/connection.h"
#include "lochan/error.h"
#include "server/config.h"
#include "server/failure.h"
#include "server/threads.h"

namespace lochan::server {

// While it lasts, it cancels whatever the connection runs once `check` throws a Failure.
class Watchdog {
 public:
  // With `sql`, which is all that the connection runs, a Failure has its position in that.
  Watchdog(Connection& connection, std::function<void()> check, std::string sql = "");
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  // Runs `work` so that it gives way to ingest. In place of the public Error it throws a Failure:
  // that of `check`, if it was the cause.
  template <typename Work>
  auto Run(const Work& work) const {
    std::packaged_task task(work);
    RunYielding([&] { task(); });
    try {
      return task.get_future().get();
    } catch (const Error& error) {
      throw Explain(error);
    }
  }

 private:
  class Kennel;

  Failure Explain(const Error& error) const;

  Connection& connection_;
  std::function<void()> check_;
  std::string sql_;
};

// From its making, for one query or one step of it.
class Deadline {
 public:
  Deadline(Duration timeout, const std::atomic<bool>& is_stopping)
      : timeout_(timeout), is_stopping_(is_stopping) {}

  // Throws a Failure once it has passed, or the server is stopping.
  void Check() const;

 private:
  Duration timeout_;
  const std::atomic<bool>& is_stopping_;
  std::chrono::steady_clock::time_point end_ = std::chrono::steady_clock::now() + timeout_;
};

Failure FailureOf(const Error& error, std::optional<size_t> position = {});

}  // namespace lochan::server
