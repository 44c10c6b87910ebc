#include "server/page/routes.h"

#include "server/page/files.h"

namespace lochan::server {
namespace {

// Should a name or a cell ever be taken for markup, it can neither run nor send anything. The
// editor and the grid make styles of their own.
constexpr const char* kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' "
    "data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const char* TypeOfPageFile(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return name.ends_with(".html") ? "text/html; charset=utf-8" : "text/plain; charset=utf-8";
}

}  // namespace

bool IsOfPage(std::string_view path) {
  return path == "/" || path == "/ui" || path.starts_with(kPagePath);
}

HttpResponse AnswerPage(const HttpRequest& request) {
  using enum Failure::Status;
  if (request.method() != "GET" && request.method() != "HEAD") {
    HttpResponse refusal = ResponseOf({kWrongMethod, "wrong_method", "Use GET"});
    refusal.headers.emplace_back("Allow", "GET");
    return refusal;
  }
  if (!request.path().starts_with(kPagePath))
    return {.status = 302, .content_type = "text/plain", .headers = {{"Location", "/ui/"}}};
  std::string name = request.path().substr(kPagePath.size());
  // Every view is the one page. The assets are named by their hashes.
  const bool is_asset = name.starts_with("assets/");
  if (!is_asset && !FindPageFile(name)) name = "index.html";
  const bool takes_gzip =
      request.Header("Accept-Encoding").value_or("").find("gzip") != std::string::npos;
  const auto bytes = FindPageFile(takes_gzip ? name + ".gz" : name);
  if (!bytes) return ResponseOf({kNotFound, "not_found", "The page has no such file. Reload it"});
  HttpResponse response{
      .content_type = TypeOfPageFile(name),
      .body = std::string(*bytes),
      .headers = {{"Content-Security-Policy", kPagePolicy},
                  {"Referrer-Policy", "same-origin"},
                  {"Cache-Control", is_asset ? "max-age=31536000, immutable" : "no-cache"},
                  {"Vary", "Accept-Encoding"}}};
  if (takes_gzip) response.headers.emplace_back("Content-Encoding", "gzip");
  return response;
}

}  // namespace lochan::server
