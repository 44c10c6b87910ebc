#pragma once

#include <format>
#include <utility>

#include "core/error.h"
#include "engine/duckdb.h"

namespace lochan::engine {

// Throws the error as DuckDB reports it, with its kind in the extra field `lochan_kind`. It is
// never one of those after which DuckDB disables the whole database.
[[noreturn]] void Throw(const Error& error);

template <typename... Args>
[[noreturn]] void Fail(ErrorKind kind, std::format_string<Args...> format, Args&&... args) {
  Throw(Error(kind, format, std::forward<Args>(args)...));
}

// Runs `work`, which calls into the other rooms, on DuckDB's behalf.
template <typename Work>
decltype(auto) Guard(const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    Throw(error);
  }
}

// What an exception of either project says, without its type.
std::string MessageOf(const std::exception& error);

}  // namespace lochan::engine
