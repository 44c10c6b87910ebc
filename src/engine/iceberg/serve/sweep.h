#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/upkeep/cleanup.h"

// Removes what was derived for Iceberg's clients. Each function gives the paths.
namespace lochan::engine {

// The files that no served snapshot has needed since `scope.older_than`. A thorough sweep also
// finds what clients have left behind, and the folders of schemas that the catalog has forgotten.
std::vector<std::string> SweepDerivedFiles(LakeTransaction& transaction, const CleanupScope& scope,
                                           bool is_thorough);

// All those of the chosen tables, and of dropped ones.
std::vector<std::string> WipeDerivedFiles(LakeTransaction& transaction, bool dry_run,
                                          const std::function<bool(const Table&)>& is_chosen);

}  // namespace lochan::engine
