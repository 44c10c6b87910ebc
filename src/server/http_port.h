#pragma once

#include <memory>

#include "server/access/tls.h"
#include "server/http_exchange.h"

namespace lochan::server {

class HttpPort {
 public:
  // From now on connections wait. It comes first, since a node must tell the lake its port.
  // `option` is how users choose another.
  HttpPort(Address address, const std::optional<TlsIdentity>& tls, std::string_view option);
  ~HttpPort();

  const Address& address() const { return address_; }
  // `route` must not throw.
  void Serve(int64_t most_body_bytes, std::function<HttpResponse(HttpRequest&)> route);
  // Waits for the requests under way.
  void Stop();

 private:
  struct Impl;
  Address address_;
  std::unique_ptr<Impl> impl_;
};

}  // namespace lochan::server
