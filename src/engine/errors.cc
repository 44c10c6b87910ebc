#include "engine/errors.h"

namespace lochan::engine {
namespace {

ExceptionType ExceptionTypeOf(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kInvalid:
    case ErrorKind::kNotFound:
      return ExceptionType::INVALID_INPUT;
    case ErrorKind::kConflict:
      return ExceptionType::TRANSACTION;
    case ErrorKind::kUnavailable:
    case ErrorKind::kCorrupt:
    case ErrorKind::kUnknownOutcome:
      return ExceptionType::IO;
    case ErrorKind::kUnsupported:
      return ExceptionType::NOT_IMPLEMENTED;
    case ErrorKind::kCancelled:
      return ExceptionType::INTERRUPT;
    case ErrorKind::kInternal:
      break;
  }
  return ExceptionType::EXECUTOR;
}

}  // namespace

void Throw(const Error& error) {
  // A message may quote a damaged catalog, and DuckDB passes on only valid UTF-8.
  std::string message = error.what();
  Utf8Proc::MakeValid(message.data(), message.size());
  const unordered_map<string, string> extra = {
      {"lochan_kind", std::string(ToString(error.kind()))}};
  throw Exception(extra, ExceptionTypeOf(error.kind()), message);
}

std::string MessageOf(const std::exception& error) { return ErrorData(error).RawMessage(); }

}  // namespace lochan::engine
