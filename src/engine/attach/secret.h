#pragma once

#include <map>
#include <string>

#include "engine/duckdb.h"

namespace lochan::engine {

// CREATE SECRET (TYPE ducklake, ...) keeps a lake's ATTACH options under a name.
void RegisterSecretType(ExtensionLoader& loader);

// The options in a secret of that type. An empty name stands for the default one.
std::map<std::string, Value> ReadLakeSecret(ClientContext& context, const std::string& name);

// The fields of a secret of any type, by names in lower case. Empty if there is no such secret.
std::optional<std::map<std::string, Value>> FindSecret(ClientContext& context,
                                                       const std::string& name,
                                                       const std::string& type);

}  // namespace lochan::engine
