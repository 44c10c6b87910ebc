#include "server/access/origins.h"

#include "server/units.h"

namespace lochan::server {

// A browser lets any page send requests here, but says where the page is from. A page whose own
// name has been pointed at this machine gives itself away by that name, or else has no token.
void RefuseOtherOrigins(const Config& config, Gate& gate, const HttpRequest& request) {
  using enum Failure::Status;
  const std::string host = request.Header("Host").value_or("localhost");
  const size_t colon = host.ends_with(']') ? std::string::npos : host.rfind(':');
  const std::string site = request.Header("Sec-Fetch-Site").value_or("none");
  if (!IsLoopback(host.substr(0, colon)) && !gate.AsksForTokens())
    throw Failure(kForbidden, "forbidden",
                  "The Host header must be localhost or a loopback address");
  // Behind a proxy, only the browser knows the page's address, and no page can set that header.
  if (site == "same-origin" && gate.AsksForTokens()) return;
  const std::string own = (config.tls_key.empty() ? "http://" : "https://") + host;
  if (request.Header("Origin").value_or(own) != own || (site != "none" && site != "same-origin"))
    throw Failure(kForbidden, "forbidden", "A web page from elsewhere may not use this server");
}

}  // namespace lochan::server
