#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/duckdb.h"

namespace lochan::engine {

// A DuckDB database that holds a lake's catalog, attached beside the lake for as long as that is.
class CatalogFile {
 public:
  struct Request {
    std::string path;
    std::string name;
    std::string lake;
    bool hidden = true;
    bool read_only = false;
    std::map<std::string, Value> options;
  };

  CatalogFile(DatabaseInstance& database, Request request);

  const Request& request() const { return request_; }
  bool Exists() const;

  // Attaches the file, making it if need be. It takes it over from a lake of the same name.
  void Attach();
  // Detaches it, unless another lake has taken it over; one that we took it from gets it back if
  // `undo` is set.
  void Release(bool undo);

  // A connection whose default database is the file.
  std::unique_ptr<Connection> Connect();

 private:
  bool IsReusable(AttachedDatabase& existing, ClientContext& context) const;

  DatabaseInstance& database_;
  Request request_;
  std::string token_;
  std::string previous_token_;
  bool was_attached_ = false;
  weak_ptr<AttachedDatabase> attached_;
};

}  // namespace lochan::engine
