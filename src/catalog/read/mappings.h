#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "catalog/driver.h"
#include "core/contents.h"

// The catalog's name mappings.
namespace lochan {

using NameMappings = std::map<int64_t, std::shared_ptr<const NameMapping>>;

Statement SelectMappings(ObjectId table);
NameMappings ReadMappings(const Rows& rows);

}  // namespace lochan
