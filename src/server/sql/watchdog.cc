#include "server/sql/watchdog.h"

#include <format>
#include <set>

#include "engine/embed/placed_error.h"
#include "server/threads.h"

namespace lochan::server {

// One thread does the watching for all.
class Watchdog::Kennel {
 public:
  static Kennel& Get() {
    static Kennel kennel;
    return kennel;
  }

  void Add(Watchdog& dog) {
    const std::scoped_lock lock(mutex_);
    dogs_.insert(&dog);
  }

  void Remove(Watchdog& dog) {
    const std::scoped_lock lock(mutex_);
    dogs_.erase(&dog);
  }

 private:
  // Again and again, since a cancellation that falls between two statements is forgotten.
  void Watch() {
    const std::scoped_lock lock(mutex_);
    for (Watchdog* dog : dogs_) {
      try {
        dog->check_();
      } catch (const Failure&) {
        dog->connection_.Cancel();
      }
    }
  }

  std::mutex mutex_;
  std::set<Watchdog*> dogs_;
  Periodic thread_{std::chrono::milliseconds(50), [this](const std::stop_token&) { Watch(); }};
};

Watchdog::Watchdog(Connection& connection, std::function<void()> check, std::string sql)
    : connection_(connection), check_(std::move(check)), sql_(std::move(sql)) {
  Kennel::Get().Add(*this);
}

Watchdog::~Watchdog() { Kennel::Get().Remove(*this); }

Failure Watchdog::Explain(const Error& error) const {
  try {
    if (error.kind() == ErrorKind::kCancelled || error.kind() == ErrorKind::kUnavailable) check_();
  } catch (const Failure& cause) {
    return cause;
  }
  const auto* placed = dynamic_cast<const embed::PlacedError*>(&error);
  return FailureOf(error,
                   placed != nullptr && !sql_.empty() ? placed->PositionIn(sql_) : std::nullopt);
}

void Deadline::Check() const {
  if (is_stopping_)
    throw Failure(Failure::Status::kUnavailable, "cancelled", "The server is stopping");
  if (std::chrono::steady_clock::now() <= end_) return;
  throw Failure(Failure::Status::kTimeout, "timeout",
                std::format("The query took over {} s. Narrow it, or raise query.timeout",
                            std::chrono::duration<double>(timeout_).count()));
}

Failure FailureOf(const Error& error, std::optional<size_t> position) {
  using enum Failure::Status;
  switch (error.kind()) {
    case ErrorKind::kInvalid:
      return {kBadRequest, "invalid", error.what(), position};
    case ErrorKind::kNotFound:
      return {kNotFound, "not_found", error.what(), position};
    case ErrorKind::kConflict:
      return {kConflict, "conflict", error.what()};
    case ErrorKind::kUnavailable:
      return {kUnavailable, "unavailable", error.what()};
    case ErrorKind::kCorrupt:
      return {kInternal, "corrupt", error.what()};
    case ErrorKind::kUnsupported:
      return {kUnsupported, "unsupported", error.what(), position};
    case ErrorKind::kCancelled:
      return Cancellation();
    case ErrorKind::kUnknownOutcome:
      return {kInternal, "unknown_outcome", error.what()};
    case ErrorKind::kForbidden:
      return {kForbidden, "forbidden", error.what()};
    case ErrorKind::kInternal:
      break;
  }
  return {kInternal, "internal", error.what()};
}

}  // namespace lochan::server
