#include "engine/extension.h"

#include "engine/attach/attach.h"
#include "engine/attach/secret.h"
#include "engine/errors.h"
#include "engine/events/match_function.h"
#include "engine/feed/feed_functions.h"
#include "engine/functions/delta.h"
#include "engine/functions/iceberg.h"
#include "engine/functions/lake_function.h"
#include "engine/lineage/recording.h"
#include "engine/metadata/metadata_log.h"
#include "engine/scan/scan_function.h"
#include "engine/search/folder_scans.h"
#include "engine/settings.h"
#include "engine/steward/diff.h"
#include "engine/transfer/file_rows.h"
#include "engine/transfer/json_sql.h"
#include "engine/write/insert_values.h"

namespace lochan::engine {

void Register(ExtensionLoader& loader) {
  DBConfig& config = DBConfig::GetConfig(loader.GetDatabaseInstance());
  if (StorageExtension::Find(config, "ducklake")) {
    Fail(ErrorKind::kInvalid,
         "Another extension already serves 'ducklake:' in this database. Load Lochan in its place");
  }
  loader.SetDescription("Lochan, a DuckLake lakehouse");
  RegisterSettings(config);
  RegisterAttachTypes(config);
  RegisterInsertValues(config);
  RegisterLineage(config);
  RegisterFolderScans(config);
  RegisterMetadataLogType(loader.GetDatabaseInstance());
  RegisterSecretType(loader);
  for (const TableFunction& scan :
       {ScanFunction(), RowsAtFunction(), ImportRowsFunction(), MatchEventsFunction(),
        DeltaScanFunction(), IcebergScanFunction()})
    loader.RegisterFunction(scan);
  for (const ScalarFunction& helper : {SpellsValueFunction(), StrictJsonFunction()})
    loader.RegisterFunction(helper);
  for (const auto& functions : {LakeFunctions(), FeedFunctions()}) {
    for (const TableFunctionSet& overloads : functions) loader.RegisterFunction(overloads);
  }
}

}  // namespace lochan::engine

// NOLINTNEXTLINE(readability-identifier-naming): DuckDB looks for this name.
extern "C" __attribute__((visibility("default"))) void lochan_duckdb_cpp_init(
    duckdb::ExtensionLoader& loader) {
  lochan::engine::Register(loader);
}
