#pragma once

#include <map>
#include <memory>
#include <string>

#include "catalog/driver.h"

namespace lochan {

struct PostgresAddress {
  std::map<std::string, std::string> keywords;  // libpq's, the password among them.
  std::string schema;

  // Parse failures do not quote `connection`, since any part of it may be a password.
  static PostgresAddress Parse(const std::string& connection,
                               std::map<std::string, std::string> defaults, std::string schema);
  std::string Describe() const;
};

// It relies on no session setting, so a pooler may stand between it and the server.
std::unique_ptr<Driver> ConnectToPostgres(const PostgresAddress& address, const Patience& patience);

}  // namespace lochan
