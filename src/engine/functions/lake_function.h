#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/functions/call.h"

namespace lochan::engine {

// A table function whose first argument names a lake: `ducklake_<name>('lake', ...)`.
struct LakeFunction {
  std::string name;
  vector<LogicalType> arguments;  // After the lake's name.
  named_parameter_type_map_t named;
  child_list_t<LogicalType> columns;
  void (*run)(Call&) = nullptr;
  bool writes = false;
};

void RegisterLakeFunctions(ExtensionLoader& loader);

// `lake.<name>(...)`, which stands for `ducklake_<name>('lake', ...)`.
std::optional<TableFunction> FindShorthand(const std::string& lake, const std::string& name);

// The functions, by topic.
std::vector<LakeFunction> SnapshotFunctions();
std::vector<LakeFunction> OptionFunctions();
std::vector<LakeFunction> FileFunctions();

}  // namespace lochan::engine
