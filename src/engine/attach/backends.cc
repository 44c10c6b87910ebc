#include "engine/attach/backends.h"

#include <filesystem>

#include "catalog/drivers/mysql.h"
#include "catalog/drivers/postgres.h"
#include "catalog/drivers/sqlite.h"
#include "core/text.h"
#include "duckdb/main/database_path_and_type.hpp"
#include "engine/attach/duckdb_backend.h"
#include "engine/attach/secret.h"
#include "engine/errors.h"
#include "engine/metadata/metadata_catalog.h"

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
    const bool is_url = (address.kind == "postgres" || address.kind == "mysql") &&
                        address.path.substr(colon).starts_with("://");
    if (!address.kind.empty() && !is_url) address.path.erase(0, colon + 1);
  }
  if (const auto type = address.parameters.extract("type"); type && address.kind.empty()) {
    address.kind = CanonicalKind(type.mapped().ToString());
    if (address.kind.empty()) address.kind = FoldCase(type.mapped().ToString());
  }
  return address;
}

bool IsConnectionString(const std::string& path) {
  const std::string folded = FoldCase(path);
  const bool has_login =
      folded.find("://") != std::string::npos && folded.find('@') != std::string::npos;
  return has_login || folded.find("password=") != std::string::npos ||
         folded.find("dbname=") != std::string::npos;
}

CatalogFile::Request BesideLake(const AttachRequest& request) {
  return {.name = request.metadata_catalog.value_or("__ducklake_metadata_" + request.alias),
          .lake = request.alias,
          .hidden = !request.metadata_catalog,
          .read_only = request.read_only};
}

// For a catalog that one of our own drivers reaches.
ChosenBackend WithView(ClientContext& context, const AttachRequest& request,
                       std::unique_ptr<Backend> backend, const std::string& schema) {
  CatalogFile::Request view = BesideLake(request);
  view.path = schema;
  view.type = kMetadataCatalogType;
  view.read_only = true;
  return {.backend = std::move(backend),
          .metadata_view = std::make_shared<CatalogFile>(*context.db, std::move(view))};
}

// The keywords that the request's parameters and secret add to a server's connection string.
std::map<std::string, std::string> ServerKeywords(ClientContext& context, CatalogAddress address) {
  Value allowed;
  if (context.TryGetCurrentSetting("enable_external_access", allowed) &&
      !allowed.GetValue<bool>()) {
    throw PermissionException(
        "Attaching a catalog on a server is disabled by enable_external_access");
  }
  const auto named = address.parameters.extract("secret");
  const std::string name = named ? named.mapped().ToString() : "__default_" + address.kind;
  const auto secret = FindSecret(context, name, address.kind);
  if (named && !secret)
    Fail(ErrorKind::kNotFound, "Secret \"{}\" was not found. Create it with CREATE SECRET", name);
  if (secret) address.parameters.insert(secret->begin(), secret->end());
  std::map<std::string, std::string> keywords;
  for (const auto& [key, value] : address.parameters)
    keywords[key == "database" ? "dbname" : key] = value.ToString();
  return keywords;
}

ChosenBackend ChooseServer(ClientContext& context, const AttachRequest& request,
                           const CatalogAddress& address) {
  const auto keywords = ServerKeywords(context, address);
  if (address.kind == "mysql") {
    return WithView(context, request,
                    MakeMySqlBackend(address.path, keywords, request.metadata_schema),
                    request.metadata_schema.value_or(DEFAULT_SCHEMA));
  }
  const std::string schema = request.metadata_schema.value_or("public");
  return WithView(context, request, MakePostgresBackend(address.path, keywords, schema), schema);
}

ChosenBackend ChooseSqlite(ClientContext& context, const AttachRequest& request,
                           const CatalogAddress& address) {
  const std::string& path = address.path;
  if (!StringUtil::CIEquals(request.metadata_schema.value_or("main"), "main")) {
    Fail(ErrorKind::kInvalid,
         "A SQLite catalog has no schemas. Leave METADATA_SCHEMA out, and give each lake a file");
  }
  if (path.empty() || path.starts_with(":memory:")) {
    Fail(ErrorKind::kInvalid,
         "A SQLite catalog needs a file. Name one, or use 'ducklake::memory:'");
  }
  if (FileSystem::IsRemoteFile(path)) {
    Fail(ErrorKind::kUnsupported,
         "A SQLite catalog must be on a mounted drive. Copy it to one, or serve a DuckDB catalog");
  }
  std::optional<std::string> journal_mode;
  if (const auto found = address.parameters.find("journal_mode"); found != address.parameters.end())
    journal_mode = found->second.ToString();
  // A working directory may change while the lake is attached.
  const std::string file =
      std::filesystem::absolute(FileSystem::GetFileSystem(context).ExpandPath(path)).string();
  ChosenBackend chosen = WithView(
      context, request, MakeSqliteBackend(file, request.read_only, journal_mode), DEFAULT_SCHEMA);
  chosen.default_data_path = path + ".files";
  return chosen;
}

ChosenBackend ChooseDuckDb(ClientContext& context, const AttachRequest& request,
                           CatalogAddress address) {
  ChosenBackend chosen;
  CatalogFile::Request file = BesideLake(request);
  file.options = std::move(address.parameters);
  if (address.kind.empty() || address.kind == "duckdb") {
    if (!address.path.starts_with(":memory:")) chosen.default_data_path = address.path + ".files";
    file.path = FileSystem::GetFileSystem(context).ExpandPath(address.path);
  } else {
    file.path = address.path;
    file.type = address.kind;
  }
  chosen.duckdb_file = std::make_shared<CatalogFile>(*context.db, std::move(file));
  chosen.backend =
      MakeDuckDbBackend(chosen.duckdb_file, request.metadata_schema.value_or(DEFAULT_SCHEMA));
  return chosen;
}

bool NamesSqliteFile(ClientContext& context, const std::string& path) {
  // Closing a file drops this process's locks on it, so one that DuckDB has open is left alone.
  FileSystem& files = FileSystem::GetFileSystem(context);
  const auto open = DatabaseManager::Get(context).GetAttachedDatabasePaths();
  return std::ranges::count(open, files.CanonicalizePath(path)) == 0 && IsSqliteFile(path);
}

}  // namespace

ChosenBackend ChooseBackend(ClientContext& context, const AttachRequest& request) {
  CatalogAddress address = AddressOf(request);
  if (address.kind == "postgres" || address.kind == "mysql")
    return ChooseServer(context, request, address);
  const bool is_connection_string = IsConnectionString(address.path);
  if (address.kind.empty()) {
    // Such as md: or quack:. A connection string goes only to an extension that is loaded.
    CatalogAddress prefixed = address;
    DBPathAndType::ExtractExtensionPrefix(prefixed.path, prefixed.kind);
    if (!is_connection_string ||
        StorageExtension::Find(DBConfig::GetConfig(context), prefixed.kind))
      address = std::move(prefixed);
  }
  if (address.kind == "ducklake" || address.kind == "lochan" ||
      address.kind == kMetadataCatalogType) {
    Fail(ErrorKind::kInvalid, "A lake cannot be the catalog of another. Name a database");
  }
  if (!address.kind.empty() && address.kind != "sqlite" && address.kind != "duckdb")
    return ChooseDuckDb(context, request, std::move(address));
  // A connection string under a mistyped prefix must not become a file's name, or be printed.
  if (is_connection_string) {
    Fail(ErrorKind::kInvalid,
         "The catalog's path looks like a connection string. Start it with 'ducklake:postgres:' or "
         "'ducklake:mysql:'");
  }
  // Asking DuckDB's file system applies the database's limits on file access to our own drivers.
  FileSystem& files = FileSystem::GetFileSystem(context);
  const bool exists = !address.path.starts_with(":memory:") &&
                      !FileSystem::IsRemoteFile(address.path) && files.FileExists(address.path);
  if (address.kind == "sqlite" || (address.kind.empty() && exists &&
                                   NamesSqliteFile(context, files.ExpandPath(address.path)))) {
    return ChooseSqlite(context, request, address);
  }
  return ChooseDuckDb(context, request, std::move(address));
}

}  // namespace lochan::engine
