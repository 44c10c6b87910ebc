#include "server/routes.h"

#include "core/error.h"
#include "core/text.h"
#include "server/access/origins.h"
#include "server/dataset_wishes.h"
#include "server/events.h"
#include "server/iceberg/routes.h"
#include "server/json_lines.h"
#include "server/otlp/otlp.h"
#include "server/page/routes.h"
#include "server/sql_route.h"

namespace lochan::server {
namespace {

using enum Failure::Status;

constexpr std::string_view kStreamsPath = "/v1/streams/";
constexpr const char* kProtobufType = "application/x-protobuf";

Envelope EnvelopeOf(const HttpRequest& request, const Visitor& visitor, const std::string& dataset,
                    bool is_known_by_content) {
  return {dataset, TenantFor(*visitor.caller, dataset, request.Header(kTenantHeader)),
          request.Header(kIdempotencyHeader), is_known_by_content};
}

otlp::Encoding EncodingOf(const HttpRequest& request) {
  return MediaTypeOf(request.Header("Content-Type").value_or("")) == "application/json"
             ? otlp::Encoding::kJson
             : otlp::Encoding::kProtobuf;
}

void SetOtlpBody(otlp::Encoding encoding, std::string body, HttpResponse& response) {
  response.body = std::move(body);
  if (encoding == otlp::Encoding::kProtobuf) response.content_type = kProtobufType;
}

HttpResponse AcceptOtlp(const Services& services, const otlp::Signal& signal, HttpRequest& request,
                        const Visitor& visitor) {
  const Envelope envelope = EnvelopeOf(request, visitor, signal.dataset, true);
  const otlp::Encoding encoding = EncodingOf(request);
  if (encoding == otlp::Encoding::kProtobuf &&
      MediaTypeOf(request.Header("Content-Type").value_or("")) != kProtobufType) {
    throw Failure(kUnsupportedMedia, "unsupported_media",
                  "Content-Type must be application/x-protobuf or application/json");
  }
  RequestBody body = services.intake.NewBody();
  request.ReadBody(body);
  const Accepted accepted = services.intake.Accept(envelope, body, signal.AdapterFor(encoding));
  HttpResponse response;
  SetOtlpBody(encoding,
              EncodeResponse(signal, encoding, accepted.rejected_rows, accepted.first_rejection),
              response);
  return response;
}

HttpResponse AcceptJsonLines(const Services& services, HttpRequest& request,
                             const Visitor& visitor) {
  const std::string dataset = DatasetName(request.path().substr(kStreamsPath.size()));
  const Envelope envelope = EnvelopeOf(request, visitor, dataset, false);
  const DatasetWishes wishes = WishesOf(services.config, dataset, request.Parameters());
  RequestBody body = services.intake.NewBody();
  request.ReadBody(body);
  const Adapter adapter = JsonLinesAdapter(services.shapes.Declare(dataset, wishes));
  const stream::Receipt receipt = services.intake.Accept(envelope, body, adapter).receipt;
  return {.body = std::format("{{\"rows\":{},\"late_rows\":{},\"duplicate\":{}}}\n", receipt.rows,
                              receipt.late_rows, receipt.is_duplicate)};
}

HttpResponse AnswerQuery(const Services& services, HttpRequest& request, const Visitor& visitor) {
  RequestBody body = services.intake.NewBody();
  return AnswerSql({services.config, services.gate, services.databases}, request, visitor, body);
}

HttpResponse AnswerHot(const Services& services, HttpRequest& request, const Visitor& /*nobody*/) {
  services.gate.RequirePass(TokenOf(request.Header("Authorization").value_or("")));
  // Not of the intake's budget, or a flood of rows would fail every read.
  constexpr int64_t kMostBytes = int64_t{64} << 10U;
  Budget budget(INT64_MAX);
  RequestBody body(budget, kMostBytes);
  request.ReadBody(body);
  return {
      .content_type = "application/octet-stream",
      .body = stream::AnswerHotRequest(services.node, body.bytes(), request.AbandonmentCheck())};
}

HttpResponse AnswerPeer(const Services& services, HttpRequest& request, const Visitor& /*nobody*/) {
  if (services.cluster == nullptr)
    throw Failure(kNotFound, "not_found", "This server is in no cluster");
  return {.content_type = "application/octet-stream",
          .body = services.cluster->Answer(TokenOf(request.Header("Authorization").value_or("")),
                                           [&](RequestBody& body) { request.ReadBody(body); })};
}

HttpResponse AnswerHealth(const Services& /*services*/, HttpRequest& /*request*/,
                          const Visitor& /*nobody*/) {
  return {.content_type = "text/plain", .body = "ok\n"};
}

HttpResponse AnswerReadiness(const Services& services, HttpRequest& request,
                             const Visitor& nobody) {
  const std::string refusal = services.node.Refusal();
  if (!refusal.empty()) throw Failure(kUnavailable, "unavailable", refusal);
  return AnswerHealth(services, request, nobody);
}

// They name every dataset.
HttpResponse AnswerMetrics(const Services& services, HttpRequest& /*request*/,
                           const Visitor& visitor) {
  RequireWholeReading(*visitor.caller);
  return {.content_type = "text/plain; version=0.0.4",
          .body = services.meters.Text(services.node, services.environment.Now())};
}

struct Handler {
  std::string name;    // For the metrics.
  const char* method;  // Null if it sees to that itself.
  std::function<HttpResponse(const Services&, HttpRequest&, const Visitor&)> answer;
  bool is_otlp = false;
  bool takes_no_token = false;
};

std::optional<Handler> HandlerOf(const std::string& path) {
  for (const otlp::Signal& signal : otlp::kSignals) {
    if (path != std::string("/v1/") + signal.name) continue;
    const auto answer = [&signal](const Services& services, HttpRequest& request,
                                  const Visitor& visitor) {
      return AcceptOtlp(services, signal, request, visitor);
    };
    return Handler{signal.name, "POST", answer, true};
  }
  if (path.starts_with(kStreamsPath)) return Handler{"streams", "POST", AcceptJsonLines};
  if (path.starts_with(kIcebergPath)) return Handler{"iceberg", nullptr, AnswerIceberg};
  if (path == kSqlPath) return Handler{"sql", "POST", AnswerQuery};
  if (path == stream::kHotPath) return Handler{"hot", "POST", AnswerHot, false, true};
  if (path == stream::kPeerPath) return Handler{"peer", "POST", AnswerPeer, false, true};
  if (path == "/healthz") return Handler{"healthz", "GET", AnswerHealth, false, true};
  if (path == "/readyz") return Handler{"readyz", "GET", AnswerReadiness, false, true};
  if (path == "/metrics") return Handler{"prometheus", "GET", AnswerMetrics};
  return std::nullopt;
}

}  // namespace

HttpResponse ResponseOf(const Failure& failure) {
  HttpResponse response{.status = static_cast<int>(failure.status()),
                        .body = failure.ToJson() + '\n'};
  if (failure.status() == kUnauthorized)
    response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (failure.is_retryable())
    response.headers.emplace_back("Retry-After", std::to_string(kRetryAfterSeconds));
  return response;
}

HttpResponse Route(const Services& services, HttpRequest& request) {
  if (IsOfPage(request.path())) return AnswerPage(request);
  const Stopwatch stopwatch;
  const auto handler = HandlerOf(request.path());
  const std::string route = handler ? handler->name : "other";
  Visit visit{route, request.peer()};
  bool is_admitted = false;
  try {
    RefuseOtherOrigins(services.config, services.gate, request);
    if (!handler) {
      throw Failure(
          kNotFound, "not_found",
          "POST to /v1/logs, /v1/traces, /v1/metrics, /v1/streams/NAME or /v1/sql, or GET "
          "/ui/, /healthz, /readyz, /metrics or /iceberg/v1/config");
    }
    const std::string& method = request.method();
    if (handler->method != nullptr && (method == "HEAD" ? "GET" : method) != handler->method)
      throw Failure(kWrongMethod, "wrong_method", std::format("Use {}", handler->method));
    const auto token = TokenOf(request.Header("Authorization").value_or(""));
    const Visitor visitor = handler->takes_no_token ? Visitor() : services.gate.Admit(token, visit);
    is_admitted = true;
    HttpResponse response = handler->answer(services, request, visitor);
    services.meters.CountRequest(route, "ok", stopwatch.seconds());
    return response;
  } catch (const std::exception&) {
    const Failure failure = CurrentFailure();
    services.meters.CountRequest(route, failure.code(), stopwatch.seconds());
    services.gate.NoteIfRefusal(visit, failure);
    if (route == "iceberg") return IcebergResponseOf(failure);
    // Where there are no tokens, no token would help, and forbidden SQL is just wrong SQL.
    if (failure.status() == kForbidden && route == "sql" && is_admitted && visit.token_name.empty())
      return ResponseOf({kBadRequest, "invalid", failure.what()});
    HttpResponse response = ResponseOf(failure);
    if (failure.status() == kWrongMethod) response.headers.emplace_back("Allow", handler->method);
    // Whoever gave no type that OTLP knows is more likely to read JSON.
    if (handler && handler->is_otlp && failure.status() != kUnsupportedMedia)
      SetOtlpBody(EncodingOf(request), EncodeStatus(failure, EncodingOf(request)), response);
    return response;
  }
}

}  // namespace lochan::server
