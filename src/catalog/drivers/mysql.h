#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "catalog/driver.h"

namespace lochan {

// A catalog in a database of a MySQL server. `connection` is a list of keyword=value or a mysql://
// URL, and `defaults` gives the keywords that it leaves out. `schema` names another database than
// the connection's to hold the lake's tables.
std::unique_ptr<Backend> MakeMySqlBackend(const std::string& connection,
                                          const std::map<std::string, std::string>& defaults,
                                          const std::optional<std::string>& schema);

}  // namespace lochan
