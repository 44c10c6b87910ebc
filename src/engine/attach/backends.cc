#include "engine/attach/backends.h"

#include <filesystem>
#include <fstream>

#include "catalog/drivers/postgres.h"
#include "catalog/drivers/sqlite.h"
#include "core/text.h"
#include "engine/attach/duckdb_backend.h"
#include "engine/attach/secret.h"
#include "engine/errors.h"

namespace lochan::engine {
namespace {

struct CatalogAddress {
  std::string kind;  // Empty if nothing says.
  std::string path;
  std::map<std::string, Value> parameters;
};

std::string CanonicalKind(const std::string& name) {
  static const std::map<std::string, std::string> kKinds = {{"duckdb", "duckdb"},
                                                            {"sqlite", "sqlite"},
                                                            {"sqlite3", "sqlite"},
                                                            {"sqlite_scanner", "sqlite"},
                                                            {"postgres", "postgres"},
                                                            {"postgresql", "postgres"},
                                                            {"postgres_scanner", "postgres"},
                                                            {"mysql", "mysql"},
                                                            {"mysql_scanner", "mysql"}};
  const auto found = kKinds.find(FoldCase(name));
  return found == kKinds.end() ? "" : found->second;
}

CatalogAddress AddressOf(const AttachRequest& request) {
  CatalogAddress address{"", request.metadata_path, request.metadata_parameters};
  if (const size_t colon = address.path.find(':'); colon != std::string::npos) {
    address.kind = CanonicalKind(address.path.substr(0, colon));
    const bool is_url = address.kind == "postgres" && address.path.substr(colon).starts_with("://");
    if (!address.kind.empty() && !is_url) address.path.erase(0, colon + 1);
  }
  if (const auto type = address.parameters.extract("type"); type && address.kind.empty()) {
    address.kind = CanonicalKind(type.mapped().ToString());
    if (address.kind.empty()) address.kind = FoldCase(type.mapped().ToString());
  }
  return address;
}

bool IsSqliteFile(const std::string& path) {
  std::string magic(15, '\0');
  std::ifstream(path, std::ios::binary).read(magic.data(), std::ssize(magic));
  return magic == "SQLite format 3";
}

ChosenBackend ChoosePostgres(ClientContext& context, const AttachRequest& request,
                             CatalogAddress address) {
  Value allowed;
  if (context.TryGetCurrentSetting("enable_external_access", allowed) &&
      !allowed.GetValue<bool>()) {
    throw PermissionException(
        "Attaching a PostgreSQL catalog is disabled by enable_external_access");
  }
  const auto named = address.parameters.extract("secret");
  const std::string name = named ? named.mapped().ToString() : "__default_postgres";
  const auto secret = FindSecret(context, name, "postgres");
  if (named && !secret)
    Fail(ErrorKind::kNotFound, "Secret \"{}\" was not found. Create it with CREATE SECRET", name);
  if (secret) address.parameters.insert(secret->begin(), secret->end());
  std::map<std::string, std::string> keywords;
  for (const auto& [key, value] : address.parameters)
    keywords[key == "database" ? "dbname" : key] = value.ToString();
  return {MakePostgresBackend(address.path, std::move(keywords),
                              request.metadata_schema.value_or("public"))};
}

ChosenBackend ChooseSqlite(ClientContext& context, const AttachRequest& request,
                           const std::string& path) {
  if (!StringUtil::CIEquals(request.metadata_schema.value_or("main"), "main")) {
    Fail(ErrorKind::kInvalid,
         "A SQLite catalog has no schemas. Leave METADATA_SCHEMA out, and give each lake a file");
  }
  if (path.empty() || path.starts_with(":memory:")) {
    Fail(ErrorKind::kInvalid,
         "A SQLite catalog needs a file. Name one, or use 'ducklake::memory:'");
  }
  // A working directory may change while the lake is attached.
  const std::string file =
      std::filesystem::absolute(FileSystem::GetFileSystem(context).ExpandPath(path)).string();
  return {MakeSqliteBackend(file, request.read_only), path + ".files"};
}

ChosenBackend ChooseDuckDb(ClientContext& context, const AttachRequest& request,
                           CatalogAddress address) {
  ChosenBackend chosen;
  if (!address.path.starts_with(":memory:")) chosen.default_data_path = address.path + ".files";
  chosen.duckdb_file = std::make_shared<CatalogFile>(
      *context.db,
      CatalogFile::Request{
          .path = FileSystem::GetFileSystem(context).ExpandPath(address.path),
          .name = request.metadata_catalog.value_or("__ducklake_metadata_" + request.alias),
          .lake = request.alias,
          .hidden = !request.metadata_catalog,
          .read_only = request.read_only,
          .options = std::move(address.parameters)});
  chosen.backend =
      MakeDuckDbBackend(chosen.duckdb_file, request.metadata_schema.value_or(DEFAULT_SCHEMA));
  return chosen;
}

}  // namespace

ChosenBackend ChooseBackend(ClientContext& context, const AttachRequest& request) {
  CatalogAddress address = AddressOf(request);
  if (address.kind == "postgres") return ChoosePostgres(context, request, std::move(address));
  if (!address.kind.empty() && address.kind != "sqlite" && address.kind != "duckdb") {
    Fail(ErrorKind::kUnsupported,
         "Lochan has no driver for a {} catalog. Use sqlite:, postgres: or duckdb:", address.kind);
  }
  // A connection string under a mistyped prefix must not become a file's name, or be printed.
  const std::string folded = FoldCase(address.path);
  const bool has_login =
      folded.find("://") != std::string::npos && folded.find('@') != std::string::npos;
  if (has_login || folded.find("password=") != std::string::npos ||
      folded.find("dbname=") != std::string::npos) {
    Fail(ErrorKind::kInvalid,
         "The catalog's path looks like a connection string. Start it with 'ducklake:postgres:'");
  }
  // Asking DuckDB's file system applies the database's limits on file access to our own drivers.
  FileSystem& files = FileSystem::GetFileSystem(context);
  const bool exists = !address.path.starts_with(":memory:") && files.FileExists(address.path);
  if (address.kind == "sqlite" ||
      (address.kind.empty() && exists && IsSqliteFile(files.ExpandPath(address.path)))) {
    return ChooseSqlite(context, request, address.path);
  }
  return ChooseDuckDb(context, request, std::move(address));
}

}  // namespace lochan::engine
