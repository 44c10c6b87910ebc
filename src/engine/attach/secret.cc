#include "engine/attach/secret.h"

#include "core/text.h"
#include "engine/errors.h"

namespace lochan::engine {
namespace {

constexpr const char* kSecretType = "ducklake";

unique_ptr<BaseSecret> CreateLakeSecret(ClientContext& /*context*/, CreateSecretInput& input) {
  if (!input.options.contains("metadata_path")) {
    Fail(ErrorKind::kInvalid, "metadata_path must be defined when creating a DuckLake secret");
  }
  auto secret = make_uniq<KeyValueSecret>(input.scope, input.type, input.provider, input.name);
  for (const auto& [name, value] : input.options) secret->secret_map[FoldCase(name)] = value;
  secret->redact_keys = {"metadata_path", "metadata_parameters"};
  return secret;
}

}  // namespace

void RegisterSecretType(ExtensionLoader& loader) {
  loader.RegisterSecretType(
      {kSecretType, KeyValueSecret::Deserialize<KeyValueSecret>, "config", ""});
  CreateSecretFunction create{kSecretType, "config", CreateLakeSecret, {}};
  for (const char* name : {"metadata_path", "metadata_schema", "metadata_catalog", "data_path"}) {
    create.named_parameters[name] = LogicalType::VARCHAR;
  }
  create.named_parameters["encrypted"] = LogicalType::BOOLEAN;
  create.named_parameters["metadata_parameters"] =
      LogicalType::MAP(LogicalType::VARCHAR, LogicalType::VARCHAR);
  loader.RegisterFunction(create);
}

std::optional<std::map<std::string, Value>> FindSecret(ClientContext& context,
                                                       const std::string& name,
                                                       const std::string& type) {
  const auto entry = SecretManager::Get(context).GetSecretByName(
      CatalogTransaction::GetSystemCatalogTransaction(context), name);
  if (!entry) return std::nullopt;
  const auto* secret = dynamic_cast<const KeyValueSecret*>(entry->secret.get());
  if (secret == nullptr || !StringUtil::CIEquals(secret->GetType(), type)) {
    Fail(ErrorKind::kInvalid, "Secret \"{}\" is of type {}. Name one of type {}", name,
         entry->secret->GetType(), type);
  }
  std::map<std::string, Value> fields;
  for (const auto& [key, value] : secret->secret_map) fields[FoldCase(key)] = value;
  return fields;
}

std::map<std::string, Value> ReadLakeSecret(ClientContext& context, const std::string& name) {
  auto fields = FindSecret(context, name.empty() ? std::format("__default_{}", kSecretType) : name,
                           kSecretType);
  if (fields) return *std::move(fields);
  if (name.empty()) {
    Fail(ErrorKind::kNotFound,
         "Default secret was not found. Name the catalog after 'ducklake:', or create a secret of "
         "TYPE ducklake");
  }
  Fail(ErrorKind::kNotFound,
       "Secret \"{0}\" was not found. If you meant a catalog file, write 'ducklake:duckdb:{0}'",
       name);
}

}  // namespace lochan::engine
