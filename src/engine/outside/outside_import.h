#pragma once

#include <functional>

#include "engine/functions/lake_function.h"
#include "engine/outside/adopt_table.h"

// What the functions that import another format share.
namespace lochan::engine {

struct ImportSource {
  std::shared_ptr<const OutsideTable> wanted;
  std::string reading;  // As in an AdoptionRequest.
  const char* in_place_warning = "";
  TableAdopter::LoadVersion load;
  // Those before the wanted one, oldest first, that a table made equal to the given one lacks.
  std::function<std::vector<int64_t>(std::optional<int64_t>)> versions_after;
  // Whether a version's files are all still there. If it is empty, they are taken to be.
  std::function<bool(const OutsideTable&)> is_whole;
  // A message for the commit.
  std::function<std::optional<std::string>(int64_t)> describe;
};

void ImportOutsideTable(Call& call, const ImportSource& source);

// Of a table and a path. `named` are the format's own parameters.
LakeFunction ImportFunction(const char* name, const char* version_column,
                            named_parameter_type_map_t named, void (*run)(Call&));

}  // namespace lochan::engine
