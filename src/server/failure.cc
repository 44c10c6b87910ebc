#include "server/failure.h"

#include "core/error.h"
#include "server/events.h"
#include "stream/refusals.h"

namespace lochan::server {

std::string Failure::ToJson() const {
  return std::format(R"({{"code":"{}","message":{}{}}})", code_, JsonOfText(what()),
                     position_ ? std::format(R"(,"position":{})", *position_) : "");
}

Failure CurrentFailure() {
  using enum Failure::Status;
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const stream::TooLarge& error) {
    return {kTooLarge, "too_large", error.what()};
  } catch (const stream::Overloaded& error) {
    return {kUnavailable, "overloaded", error.what()};
  } catch (const std::bad_alloc&) {
    return {kUnavailable, "overloaded", "The server is out of memory. Try again later"};
  } catch (const Error& error) {
    switch (error.kind()) {
      case ErrorKind::kInvalid:
        return {kBadRequest, "invalid", error.what()};
      case ErrorKind::kForbidden:
        return {kForbidden, "forbidden", error.what()};
      case ErrorKind::kUnknownOutcome:
        return {kUnavailable, "unknown_outcome", error.what()};
      case ErrorKind::kInternal:
        return {kInternal, "internal", error.what()};
      default:  // The sender is to keep its rows while an operator mends things.
        return {kUnavailable, "unavailable", error.what()};
    }
  } catch (const std::exception& error) {
    return {kInternal, "internal", error.what()};
  }
}

}  // namespace lochan::server
