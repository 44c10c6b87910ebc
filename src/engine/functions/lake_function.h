#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/functions/call.h"

namespace lochan::engine {

// A table function whose first argument names a lake.
struct LakeFunction {
  std::string name;
  vector<LogicalType> arguments;  // After the lake's name.
  size_t optional_arguments = 0;  // At their end.
  named_parameter_type_map_t named;
  child_list_t<LogicalType> columns;
  void (*run)(Call&) = nullptr;
  bool writes = false;
};

// All of them, as DuckDB takes them.
std::vector<TableFunctionSet> LakeFunctions();

// The functions, by topic.
std::vector<LakeFunction> SnapshotFunctions();
std::vector<LakeFunction> OptionFunctions();
std::vector<LakeFunction> FileFunctions();
std::vector<LakeFunction> AddFileFunctions();
std::vector<LakeFunction> CompactionFunctions();
std::vector<LakeFunction> CleanupFunctions();
std::vector<LakeFunction> SummaryFunctions();

}  // namespace lochan::engine
