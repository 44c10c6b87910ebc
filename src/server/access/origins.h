#pragma once

#include "server/access/gate.h"
#include "server/http_exchange.h"

namespace lochan::server {

// Throws a Failure if the request comes from a web page that this server did not serve.
void RefuseOtherOrigins(const Config& config, Gate& gate, const HttpRequest& request);

}  // namespace lochan::server
