#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/functions/call.h"

namespace lochan::engine {

// A table function whose first argument names a lake. The server refuses one until
// access/lake_functions.cc says who may call it.
struct LakeFunction {
  std::string name;
  vector<LogicalType> arguments;  // After the lake's name.
  size_t optional_arguments = 0;  // At their end.
  named_parameter_type_map_t named;
  child_list_t<LogicalType> columns;
  void (*run)(Call&) = nullptr;
  bool writes = false;
  // With an InnerSql. Such a function starts on the caller's thread, which can then work on that.
  bool runs_sql = false;
  // In place of `columns` and `run`: the query that a call stands for.
  std::string (*expand)(Call&) = nullptr;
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
std::vector<LakeFunction> TagFunctions();
std::vector<LakeFunction> SafetyFunctions();
std::vector<LakeFunction> HistoryFunctions();
std::vector<LakeFunction> DirectoryFunctions();
std::vector<LakeFunction> MaintenanceFunctions();
std::vector<LakeFunction> LineageFunctions();
std::vector<LakeFunction> TransferFunctions();
std::vector<LakeFunction> StreamFunctions();
std::vector<LakeFunction> StreamNodeFunctions();
std::vector<LakeFunction> TokenFunctions();
std::vector<LakeFunction> RightsFunctions();
std::vector<LakeFunction> IndexFunctions();
std::vector<LakeFunction> NeedleFunctions();
std::vector<LakeFunction> EventFunctions();
std::vector<LakeFunction> DeltaFunctions();
std::vector<LakeFunction> IcebergFunctions();

}  // namespace lochan::engine
