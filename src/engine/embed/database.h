// DuckDB, embedded with the extension built in. The headers that src/api includes from this folder
// show none of DuckDB's types, and everything in them throws the public Error.

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/embed/session.h"
#include "lochan/sql.h"

namespace lochan::embed {

// An in-memory database that never downloads an extension. Safe to use from any thread.
class Database {
 public:
  Database();
  ~Database();

  std::unique_ptr<Session> Connect();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

std::vector<ScriptStatement> ParseScript(std::string_view script);

}  // namespace lochan::embed
