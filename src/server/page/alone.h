#pragma once

#include "server/config.h"

namespace lochan::server {

// `lochan ui`: the page and its SQL, on loopback, for whoever has the link that it prints. It takes
// no streams and does no upkeep, so by itself it never writes to the lake. It returns after SIGTERM
// or SIGINT. Call it before any thread is started.
void ServePageAlone(const Config& config);

}  // namespace lochan::server
