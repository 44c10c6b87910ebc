#include "engine/attach/catalog_file.h"

#include "engine/attach/system_environment.h"
#include "engine/errors.h"

namespace lochan::engine {
namespace {

// Tags on the attached database: the lake that it serves, and which attachment of that lake.
constexpr const char* kLakeTag = "lochan_lake";
constexpr const char* kTokenTag = "lochan_attachment";

std::string TagOf(AttachedDatabase& database, const char* key) {
  const auto found = database.tags.find(key);
  return found == database.tags.end() ? "" : found->second;
}

}  // namespace

CatalogFile::CatalogFile(DatabaseInstance& database, Request request)
    : database_(database), request_(std::move(request)), token_(NewUuid(SystemEnvironment())) {}

bool CatalogFile::IsFile() const {
  return request_.type == "duckdb" && !request_.path.starts_with(":memory:");
}

std::string CatalogFile::Describe() const {
  const std::string& path = request_.path;
  if (request_.type == "duckdb" && !FileSystem::IsRemoteFile(path)) return path;
  // Tokens and signatures are in a query string, a keyword's value or a login.
  std::string place = path.substr(0, path.find('?'));
  if (request_.type == "duckdb") return place;
  return request_.type + ":" + (place.find_first_of("=@") == std::string::npos ? place : "");
}

std::string CatalogFile::Redact(const std::string& text) const {
  const std::string description = Describe();
  if (description.ends_with(request_.path)) return text;
  return StringUtil::Replace(text, request_.path, description);
}

bool CatalogFile::Exists() const {
  return was_attached_ || request_.type != "duckdb" ||
         (IsFile() && FileSystem::GetFileSystem(database_).FileExists(request_.path));
}

void CatalogFile::CheckName() const {
  const auto attached = DatabaseManager::Get(database_).GetDatabase(request_.name);
  if (attached && !StringUtil::CIEquals(TagOf(*attached, kLakeTag), request_.lake)) {
    Fail(ErrorKind::kInvalid,
         "A database with name \"{}\" already exists. Choose another METADATA_CATALOG",
         request_.name);
  }
}

bool CatalogFile::IsReusable(AttachedDatabase& existing, ClientContext& context) const {
  return IsFile() && existing.IsReadOnly() == request_.read_only &&
         existing.GetCatalog().GetDBPath() ==
             FileSystem::GetFileSystem(context).CanonicalizePath(request_.path);
}

shared_ptr<AttachedDatabase> CatalogFile::Attach() {
  if (was_attached_) return attached_.lock();
  CheckName();
  DatabaseManager& manager = DatabaseManager::Get(database_);
  // In a transaction of its own, so that the user's has no hold on it.
  Connection connection(database_);
  ClientContext& context = *connection.context;
  context.RunFunctionInTransaction([&] {
    auto attached = manager.GetDatabase(request_.name);
    if (attached && IsReusable(*attached, context)) {
      previous_token_ = TagOf(*attached, kTokenTag);
    } else {
      attached.reset();
      manager.DetachDatabase(context, request_.name, OnEntryNotFound::RETURN_NULL);
      AttachInfo info;
      info.name = request_.name;
      info.path = request_.path;
      info.options.insert(request_.options.begin(), request_.options.end());
      AttachOptions options(info.options,
                            request_.read_only ? AccessMode::READ_ONLY : AccessMode::READ_WRITE);
      options.db_type = request_.type;
      if (request_.hidden) options.visibility = AttachVisibility::HIDDEN;
      attached = manager.AttachDatabase(context, info, options);
    }
    attached->tags[kLakeTag] = request_.lake;
    attached->tags[kTokenTag] = token_;
    attached_ = attached;
  });
  was_attached_ = true;
  return attached_.lock();
}

void CatalogFile::Release(bool undo) {
  DatabaseManager& manager = DatabaseManager::Get(database_);
  auto attached = manager.GetDatabase(request_.name);
  if (!attached || TagOf(*attached, kTokenTag) != token_) return;
  if (undo && !previous_token_.empty()) {
    attached->tags[kTokenTag] = previous_token_;
    return;
  }
  attached = manager.DetachInternal(request_.name);
  if (!attached) return;
  const Connection connection(database_);
  attached->OnDetach(*connection.context);
  AttachedDatabase::InvokeCloseIfLastReference(attached);
}

std::unique_ptr<Connection> CatalogFile::Connect() {
  const auto attached = Attach();
  if (!attached || attached != DatabaseManager::Get(database_).GetDatabase(request_.name)) {
    Fail(ErrorKind::kUnavailable, "The catalog of lake \"{}\" was detached. Attach the lake again",
         request_.lake);
  }
  auto connection = std::make_unique<Connection>(database_);
  // Were the lake itself on the search path, each lookup here would ask it, and it would ask us.
  ClientData::Get(*connection->context).catalog_search_path = make_uniq<CatalogSearchPath>(
      *connection->context, vector<CatalogSearchEntry>{{request_.name, DEFAULT_SCHEMA}});
  return connection;
}

}  // namespace lochan::engine
