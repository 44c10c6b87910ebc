#include "server/page/alone.h"

#include <pwd.h>
#include <unistd.h>

#include <cstdio>

#include "catalog/own/hash.h"
#include "core/error.h"
#include "engine/attach/system_environment.h"
#include "server/access/origins.h"
#include "server/http_port.h"
#include "server/page/browser.h"
#include "server/page/routes.h"
#include "server/signals.h"
#include "server/sql_route.h"

namespace lochan::server {
namespace {

// Whoever can open the lake owns it, so the key is an admin's, in their name.
TokenRecord RecordOfKey(const Config& config, const std::string& key) {
  const passwd* user = getpwuid(geteuid());
  return {.hash = Sha256Of(key),
          .name = user != nullptr ? user->pw_name : "owner",
          .roles = {{config.is_read_only ? Right::kRead : Right::kAdmin}}};
}

// The usual one comes first, so that bookmarks last.
std::unique_ptr<HttpPort> OpenPagePort(const Config& config) {
  const auto open = [&](int port) {
    return std::make_unique<HttpPort>(Address{config.http.host, port}, std::nullopt, "--port");
  };
  if (config.page_port) return open(*config.page_port);
  try {
    constexpr int kUsualPort = 4319;
    return open(kUsualPort);
  } catch (const Error&) {
    return open(0);
  }
}

HttpResponse RoutePageAlone(const QueryServices& services, Budget& budget, HttpRequest& request) {
  using enum Failure::Status;
  if (IsOfPage(request.path())) return AnswerPage(request);
  try {
    RefuseOtherOrigins(services.config, services.gate, request);
    if (request.path() != kSqlPath || request.method() != "POST")
      throw Failure(kNotFound, "not_found", "GET /ui/, or POST to /v1/sql");
    Visit visit;
    const Visitor visitor =
        services.gate.Admit(TokenOf(request.Header("Authorization").value_or("")), visit);
    RequestBody body(budget, services.config.request_bytes);
    return AnswerSql(services, request, visitor, body);
  } catch (const std::exception&) {
    const Failure failure = CurrentFailure();
    if (failure.status() != kUnauthorized) return ResponseOf(failure);
    return ResponseOf({kUnauthorized, "needs_link", "Open the link that `lochan ui` has printed"});
  }
}

}  // namespace

void ServePageAlone(const Config& config) {
  constexpr int64_t kRequestsAtOnce = 12;
  BlockStopSignals();
  Environment& environment = engine::SystemEnvironment();
  const std::string key = NewSecret(environment);
  // The catalog may take long to answer.
  std::optional<ExitAtStopSignal> impatience(std::in_place);
  Databases databases(config);
  impatience.reset();
  Gate gate(
      config, [record = RecordOfKey(config, key)] { return std::vector{record}; },
      NewSecret(environment), environment);
  Budget budget(kRequestsAtOnce * config.request_bytes);
  const auto port = OpenPagePort(config);
  port->Serve(config.request_bytes, [&](HttpRequest& request) {
    return RoutePageAlone({config, gate, databases}, budget, request);
  });
  // A browser does not send what follows the #.
  const std::string url =
      std::format("http://{}{}#key={}", port->address().ToString(), kPagePath, key);
  std::printf("%s\n", url.c_str());
  std::fflush(stdout);
  std::fprintf(stderr, "Whoever has that link can act as you. Ctrl-C ends it.\n");
  std::optional<BrowserLaunch> browser;
  if (config.opens_browser) browser.emplace(url);
  while (AwaitStopSignal(std::chrono::hours(1)) == 0) {
  }
  impatience.emplace();
  databases.CancelQueries();
  port->Stop();
}

}  // namespace lochan::server
