#pragma once

#include <map>
#include <optional>
#include <string>

namespace lochan {

inline constexpr size_t kLongestMySqlName = 64;

struct MySqlAddress {
  // Of host, port, socket, user, password, database, ssl_mode, ssl_ca, ssl_capath, ssl_cert,
  // ssl_key, ssl_cipher, ssl_crl and ssl_crlpath. None is empty.
  std::map<std::string, std::string> keywords;
  std::string schema;  // The database that holds the lake's tables.

  // What `connection` leaves out comes from `defaults`, and then from MYSQL_HOST and its like.
  // Failures quote no part of `connection`, since any part of it may be a password.
  static MySqlAddress Parse(const std::string& connection,
                            const std::map<std::string, std::string>& defaults,
                            const std::optional<std::string>& schema);

  // Null if it was not given.
  const char* Find(const std::string& keyword) const;
  unsigned port() const;  // Zero for the default.
  std::string Describe() const;
};

}  // namespace lochan
