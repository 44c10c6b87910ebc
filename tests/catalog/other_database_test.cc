#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "duckdb/catalog/duck_catalog.hpp"
#include "duckdb/transaction/duck_transaction_manager.hpp"
#include "engine/duckdb.h"
#include "engine/extension.h"

namespace lochan::engine {
namespace {

// Stands for an extension such as MotherDuck's: the path means something only to it.
struct FarAwayDatabases final : StorageExtensionInfo {
  std::string file;
  std::string last_path;
  std::string last_region;
};

unique_ptr<Catalog> AttachFarAway(optional_ptr<StorageExtensionInfo> storage,
                                  ClientContext& /*context*/, AttachedDatabase& database,
                                  const string& /*name*/, AttachInfo& info,
                                  AttachOptions& options) {
  auto& databases = dynamic_cast<FarAwayDatabases&>(*storage);
  databases.last_path = std::exchange(info.path, databases.file);
  const auto region = options.options.extract("region");
  databases.last_region = region ? region.mapped().ToString() : "";
  return make_uniq<DuckCatalog>(database);
}

TEST(OtherDatabases, AnyThatDuckDbAttachesCanBeACatalog) {
  const auto folder = std::filesystem::temp_directory_path() /
                      ("lochan-far-away-" + std::to_string(std::random_device()()));
  std::filesystem::create_directory(folder);
  const auto databases = make_shared_ptr<FarAwayDatabases>();
  databases->file = folder / "catalog";
  auto storage = make_shared_ptr<StorageExtension>();
  storage->storage_info = databases;
  storage->attach = AttachFarAway;
  storage->create_transaction_manager = [](optional_ptr<StorageExtensionInfo>,
                                           AttachedDatabase& database,
                                           Catalog&) -> unique_ptr<TransactionManager> {
    return make_uniq<DuckTransactionManager>(database);
  };
  DuckDB database(nullptr);
  StorageExtension::Register(DBConfig::GetConfig(*database.instance), "far", storage);
  ExtensionLoader loader(*database.instance, "lochan");
  Register(loader);
  Connection connection(database);
  const auto run = [&](const std::string& sql) {
    const auto result = connection.Query(sql);
    if (result->HasError()) return result->GetError();
    return result->RowCount() > 0 ? result->GetValue(0, 0).ToString() : "";
  };
  run("SET autoinstall_known_extensions = false");

  const std::string attach = "ATTACH 'ducklake:far:shop?token=hunter2' AS lake ";
  EXPECT_THAT(run(attach), testing::HasSubstr("no lake in far:shop, and a new one needs"));
  EXPECT_EQ(run(attach + "(DATA_PATH '" + folder.string() + "')"), "");
  EXPECT_EQ(databases->last_path, "shop?token=hunter2");
  EXPECT_EQ(run("SELECT path FROM duckdb_databases() WHERE database_name = 'lake'"), "far:shop");
  run("CREATE TABLE lake.t AS FROM range(100)");
  run("INSERT INTO lake.t VALUES (50)");
  run("DETACH lake");

  EXPECT_EQ(run("ATTACH 'ducklake:shop/' AS lake (META_TYPE 'far', META_REGION 'north')"), "");
  EXPECT_EQ(databases->last_region, "north");
  EXPECT_EQ(run("SELECT sum(range) FROM lake.t"), "5000");
  EXPECT_EQ(run("SELECT catalog_type FROM lake.settings()"), "far");
  run("DETACH lake");
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace lochan::engine
