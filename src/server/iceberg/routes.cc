#include "server/iceberg/routes.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/text.h"
#include "engine/iceberg/catalog.h"

namespace lochan::server {
namespace {

namespace iceberg = formats::iceberg;
using RestJson = nlohmann::json;
using RestStatus = Failure::Status;

struct RestCall {
  engine::IcebergCatalog& catalog;
  const HttpRequest& request;
  iceberg::TableName name;  // As far as the path has it.
  std::string_view body;
};

std::string TextOfRest(const RestJson& json) {
  return json.dump(-1, ' ', false, RestJson::error_handler_t::replace);
}

HttpResponse Reply(const RestJson& json) { return {.body = TextOfRest(json)}; }
HttpResponse NoContent() { return {.status = 204}; }

HttpResponse Reply(const engine::IcebergCatalog::Loaded& table) {
  const std::string location =
      table.location ? std::format(R"("metadata-location":{},)", TextOfRest(*table.location)) : "";
  return {.body = std::format(R"({{{}"metadata":{},"config":{{}}}})", location, table.metadata)};
}

HttpResponse AnswerConfig(RestCall& call);

// A schema has none within it.
HttpResponse ListNamespaces(RestCall& call) {
  RestJson names = RestJson::array();
  for (const auto& [key, parent] : call.request.Parameters()) {
    if (key != "parent" || parent.empty()) continue;
    call.catalog.DescribeSchema(parent);
    return Reply({{"namespaces", names}});
  }
  for (const std::string& name : call.catalog.ListSchemas())
    names.push_back(RestJson::array({name}));
  return Reply({{"namespaces", names}});
}

HttpResponse LoadNamespace(RestCall& call) {
  return Reply({{"namespace", RestJson::array({call.name.schema})},
                {"properties", call.catalog.DescribeSchema(call.name.schema)}});
}

HttpResponse FindNamespace(RestCall& call) {
  call.catalog.DescribeSchema(call.name.schema);
  return NoContent();
}

HttpResponse CreateNamespace(RestCall& call) {
  const iceberg::NewNamespace request = iceberg::ParseNewNamespace(call.body);
  call.catalog.CreateSchema(request);
  return Reply(
      {{"namespace", RestJson::array({request.name})}, {"properties", request.properties}});
}

HttpResponse AlterNamespace(RestCall& call) {
  const iceberg::PropertyChanges changes = iceberg::ParsePropertyChanges(call.body);
  const iceberg::Properties before = call.catalog.AlterSchema(call.name.schema, changes);
  std::map<std::string, std::vector<std::string>> keys = {
      {"updated", {}}, {"removed", {}}, {"missing", {}}};
  for (const auto& [key, value] : changes.updates) keys["updated"].push_back(key);
  for (const std::string& key : changes.removals)
    keys[before.contains(key) ? "removed" : "missing"].push_back(key);
  return Reply(RestJson(keys));
}

HttpResponse DropNamespace(RestCall& call) {
  call.catalog.DropSchema(call.name.schema);
  return NoContent();
}

HttpResponse ListTables(RestCall& call) {
  RestJson tables = RestJson::array();
  for (const std::string& name : call.catalog.ListTables(call.name.schema))
    tables.push_back({{"namespace", RestJson::array({call.name.schema})}, {"name", name}});
  return Reply({{"identifiers", tables}});
}

HttpResponse CreateTable(RestCall& call) {
  return Reply(call.catalog.CreateTable(call.name.schema, iceberg::ParseNewTable(call.body)));
}

HttpResponse LoadTable(RestCall& call) { return Reply(call.catalog.LoadTable(call.name)); }

HttpResponse FindTable(RestCall& call) {
  call.catalog.RequireTable(call.name);
  return NoContent();
}

HttpResponse CommitTable(RestCall& call) {
  return Reply(call.catalog.CommitTable(iceberg::ParseCommit(call.name, call.body)));
}

// `purgeRequested` changes nothing, since the table's history needs the files.
HttpResponse DropTable(RestCall& call) {
  call.catalog.DropTable(call.name);
  return NoContent();
}

HttpResponse RenameTable(RestCall& call) {
  const auto [from, to] = iceberg::ParseRename(call.body);
  call.catalog.RenameTable(from, to);
  return NoContent();
}

HttpResponse CommitTables(RestCall& call) {
  call.catalog.CommitTables(iceberg::ParseTransaction(call.body));
  return NoContent();
}

// Clients that do not read the list of endpoints send them anyway.
HttpResponse IgnoreMetrics(RestCall& /*call*/) { return NoContent(); }

struct Endpoint {
  const char* method;
  std::string_view path;  // After `/v1/`.
  HttpResponse (*answer)(RestCall&);
  bool is_advertised = true;
};

constexpr auto kEndpoints = std::to_array<Endpoint>({
    {"GET", "config", AnswerConfig, false},
    {"GET", "namespaces", ListNamespaces},
    {"POST", "namespaces", CreateNamespace},
    {"GET", "namespaces/{namespace}", LoadNamespace},
    {"HEAD", "namespaces/{namespace}", FindNamespace},
    {"DELETE", "namespaces/{namespace}", DropNamespace},
    {"POST", "namespaces/{namespace}/properties", AlterNamespace},
    {"GET", "namespaces/{namespace}/tables", ListTables},
    {"POST", "namespaces/{namespace}/tables", CreateTable},
    {"GET", "namespaces/{namespace}/tables/{table}", LoadTable},
    {"HEAD", "namespaces/{namespace}/tables/{table}", FindTable},
    {"POST", "namespaces/{namespace}/tables/{table}", CommitTable},
    {"DELETE", "namespaces/{namespace}/tables/{table}", DropTable},
    {"POST", "namespaces/{namespace}/tables/{table}/metrics", IgnoreMetrics, false},
    {"POST", "tables/rename", RenameTable},
    {"POST", "transactions/commit", CommitTables},
});

HttpResponse AnswerConfig(RestCall& /*call*/) {
  std::vector<std::string> endpoints;
  for (const Endpoint& endpoint : kEndpoints) {
    if (endpoint.is_advertised)
      endpoints.push_back(std::format("{} /v1/{{prefix}}/{}", endpoint.method, endpoint.path));
  }
  return Reply({{"defaults", RestJson::object()},
                {"overrides", RestJson::object()},
                {"endpoints", endpoints}});
}

// Java writes a space as a plus.
std::string DecodeSegment(std::string_view segment) {
  std::string text;
  for (size_t at = 0; at < segment.size(); ++at) {
    const auto byte = segment[at] == '%' ? FromHex(segment.substr(at + 1, 2)) : std::nullopt;
    if (byte && byte->size() == 1) {
      text += *byte;
      at += 2;
    } else {
      text += segment[at] == '+' ? ' ' : segment[at];
    }
  }
  return text;
}

std::optional<iceberg::TableName> MatchPath(std::string_view pattern, std::string_view path) {
  const std::vector<std::string> wanted = absl::StrSplit(std::string(pattern), '/');
  const std::vector<std::string> given = absl::StrSplit(std::string(path), '/');
  if (wanted.size() != given.size()) return std::nullopt;
  iceberg::TableName name;
  for (size_t place = 0; place < wanted.size(); ++place) {
    if (given[place].empty() || (!wanted[place].starts_with('{') && wanted[place] != given[place]))
      return std::nullopt;
    if (wanted[place] == "{namespace}") name.schema = DecodeSegment(given[place]);
    if (wanted[place] == "{table}") name.table = DecodeSegment(given[place]);
  }
  return name;
}

std::pair<const Endpoint&, iceberg::TableName> FindEndpoint(const HttpRequest& request) {
  const std::string start = std::string(kIcebergPath) + "v1/";
  const std::string_view path = request.raw_path();
  bool has_path = false;
  for (const Endpoint& endpoint : kEndpoints) {
    auto name = path.starts_with(start) ? MatchPath(endpoint.path, path.substr(start.size()))
                                        : std::nullopt;
    if (name && request.method() == endpoint.method) return {endpoint, *std::move(name)};
    has_path |= name.has_value();
  }
  throw Failure(has_path ? RestStatus::kWrongMethod : RestStatus::kNotFound,
                has_path ? "wrong_method" : "not_found",
                "There is no such endpoint. GET /iceberg/v1/config lists them");
}

Failure FailureOfCatalog(const Error& error) {
  using enum engine::IcebergRefusal::Reason;
  if (const auto* refusal = dynamic_cast<const engine::IcebergRefusal*>(&error)) {
    const auto reason = refusal->reason();
    if (reason == kNoNamespace || reason == kNoTable)
      return {RestStatus::kNotFound, reason == kNoTable ? "no_table" : "no_namespace",
              error.what()};
    return {RestStatus::kConflict, reason == kExists ? "exists" : "not_empty", error.what()};
  }
  switch (error.kind()) {
    case ErrorKind::kConflict:
      return {RestStatus::kConflict, "conflict", error.what()};
    case ErrorKind::kUnsupported:
      return {RestStatus::kBadRequest, "unsupported", error.what()};
    case ErrorKind::kCorrupt:
      return {RestStatus::kInternal, "corrupt", error.what()};
    case ErrorKind::kUnknownOutcome:  // Not 503, after which a client's HTTP library sends it
                                      // again.
      return {RestStatus::kInternal, "unknown_outcome", error.what()};
    default:
      return CurrentFailure();
  }
}

const char* ExceptionNameOf(const Failure& failure) {
  static const std::map<std::string_view, const char*> kNames = {
      {"no_table", "NoSuchTableException"},
      {"no_namespace", "NoSuchNamespaceException"},
      {"exists", "AlreadyExistsException"},
      {"not_empty", "NamespaceNotEmptyException"},
      {"conflict", "CommitFailedException"},
      {"unknown_outcome", "CommitStateUnknownException"},
      {"not_found", "NotFoundException"},
      {"forbidden", "ForbiddenException"},
      {"unsupported", "UnsupportedOperationException"}};
  if (const auto found = kNames.find(failure.code()); found != kNames.end()) return found->second;
  if (failure.status() == RestStatus::kUnauthorized) return "NotAuthorizedException";
  if (failure.is_retryable()) return "ServiceUnavailableException";
  return failure.status() < RestStatus::kCancelled ? "BadRequestException"
                                                   : "ServiceFailureException";
}

}  // namespace

HttpResponse AnswerIceberg(const Services& services, HttpRequest& request, const Visitor& visitor) {
  RequestBody body = services.intake.NewBody();
  if (request.method() == "POST") request.ReadBody(body);
  RequireSomeReading(*visitor.caller);
  const auto [endpoint, name] = FindEndpoint(request);
  // A load goes on when its client has given up, so that the next finds the files made.
  const Requester requester = RequesterOf(services.gate, visitor, [] { return false; });
  requester.confirm();
  HttpResponse response;
  services.databases.WorkFor(
      requester, [&](duckdb::DatabaseInstance& database, const std::function<void()>& check) {
        engine::IcebergCatalog catalog(
            {database, Databases::alias(), visitor.caller, check, services.iceberg});
        RestCall call{catalog, request, name, body.bytes()};
        try {
          response = endpoint.answer(call);
        } catch (const Error& error) {
          throw FailureOfCatalog(error);
        }
      });
  return response;
}

HttpResponse IcebergResponseOf(const Failure& failure) {
  HttpResponse response = ResponseOf(failure);
  response.body = TextOfRest({{"error",
                               {{"message", failure.what()},
                                {"type", ExceptionNameOf(failure)},
                                {"code", response.status}}}});
  return response;
}

}  // namespace lochan::server
