#pragma once

#include <functional>
#include <string>

#include "catalog/session.h"
#include "core/environment.h"
#include "core/options.h"

namespace lochan {

struct NewLake {
  std::string data_path;
  bool encrypted = false;
};

// Gives the options of the lake in the catalog, having checked that we can read its format. Where
// there is no lake, `create` says what to make, or throws; it is called before anything changes.
// Of several processes that race to create a lake, all open the same one. A catalog of an older
// format is refused, unless `migrate` is set.
Options OpenCatalog(ConnectionPool& pool, Environment& environment,
                    const std::function<NewLake()>& create, bool migrate, const Patience& patience);

}  // namespace lochan
