#include "scratch_catalog.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "catalog/drivers/mysql.h"
#include "catalog/drivers/postgres.h"
#include "catalog/drivers/sqlite.h"
#include "core/text.h"

namespace lochan {
namespace {

std::string TestServer(const char* variable) {
  if (const char* server = std::getenv(variable)) return server;
  throw Error(ErrorKind::kUnavailable, "{} is not set. Run ./dev test", variable);
}

}  // namespace

ScratchCatalog::ScratchCatalog(std::string_view kind) {
  const std::string unique = std::format("lochan-catalog-{}", std::random_device()());
  // This punctuation means something to Translate() and to a URI, and so must be escaped.
  const std::string name = unique + "'s @?";
  if (kind == "postgres") {
    const std::string server = TestServer("LOCHAN_TEST_POSTGRES");
    make_ = [=] { return MakePostgresBackend(server, {{"dbname", "postgres"}}, name); };
    cleanup_ = {{"DROP SCHEMA IF EXISTS " + Quote(name) + " CASCADE"}};
    return;
  }
  if (kind == "mysql") {
    const std::string server = TestServer("LOCHAN_TEST_MYSQL");
    make_ = [=] { return MakeMySqlBackend(server, {}, name); };
    cleanup_ = {{"DROP DATABASE IF EXISTS " + Quote(name)}};
    return;
  }
  folder_ = std::filesystem::temp_directory_path() / unique;
  std::filesystem::create_directory(folder_);
  const std::filesystem::path file = folder_ / name;
  make_ = kind == "duckdb" ? StartDuckDbCatalog(folder_ / "catalog")
                           : [file] { return MakeSqliteBackend(file, /*read_only=*/false); };
}

ScratchCatalog::~ScratchCatalog() {
  EXPECT_NO_THROW({
    if (!cleanup_.empty()) Reach()->Connect({})->Run(cleanup_, {});
    make_ = nullptr;
    if (!folder_.empty()) std::filesystem::remove_all(folder_);
  });
}

}  // namespace lochan
