#pragma once

#include <functional>

#include "server/config.h"

namespace lochan::server {

// Replaces the process by one that joins as a new run, at those addresses. It does not wait for the
// threads of this one, which a silent store or catalog may hold for minutes.
using StartAnew = std::function<void(const Address& http, const Address& grpc)>;

// Serves until SIGTERM or SIGINT, and then drains. Call it before any thread is started. It throws
// if it cannot start, or cannot leave all rows in the lake.
void Serve(const Config& config, const StartAnew& start_anew);

}  // namespace lochan::server
