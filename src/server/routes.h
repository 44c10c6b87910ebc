#pragma once

#include "server/http_exchange.h"
#include "server/services.h"

namespace lochan::server {

// Answers every request, also by a refusal.
HttpResponse Route(const Services& services, HttpRequest& request);

}  // namespace lochan::server
