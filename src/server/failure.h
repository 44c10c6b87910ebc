#pragma once

#include <optional>
#include <stdexcept>
#include <string>

namespace lochan::server {

// What a caller is told, in the terms of HTTP. The parts of the server that speak the public API
// and those that speak core's have only this in common, since the two name their errors alike.
class Failure : public std::runtime_error {
 public:
  enum class Status : int {
    kBadRequest = 400,
    kUnauthorized = 401,
    kForbidden = 403,
    kNotFound = 404,
    kWrongMethod = 405,
    kNotAcceptable = 406,
    kConflict = 409,
    kTooLarge = 413,
    kUnsupportedMedia = 415,
    kTooManyRequests = 429,
    kCancelled = 499,  // As nginx has it. Whoever asked has gone, or has asked for that.
    kInternal = 500,
    kUnsupported = 501,
    kUnavailable = 503,
    kTimeout = 504,
  };

  // Programs go by `code`. `position` counts the code points of the caller's SQL before the fault.
  Failure(Status status, const char* code, const std::string& message,
          std::optional<size_t> position = {})
      : std::runtime_error(message), status_(status), code_(code), position_(position) {}

  Status status() const { return status_; }
  const char* code() const { return code_; }
  bool is_retryable() const {
    return status_ == Status::kTooManyRequests || status_ == Status::kUnavailable;
  }
  std::string ToJson() const;

 private:
  Status status_;
  const char* code_;
  std::optional<size_t> position_;
};

inline Failure Cancellation() { return {Failure::Status::kCancelled, "cancelled", "Cancelled"}; }

inline constexpr int kRetryAfterSeconds = 1;

// For the exception that is being handled.
Failure CurrentFailure();

}  // namespace lochan::server
