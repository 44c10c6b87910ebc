#pragma once

#include <string_view>

#include "server/http_exchange.h"
#include "server/services.h"

// Iceberg's REST catalog protocol.
namespace lochan::server {

inline constexpr std::string_view kIcebergPath = "/iceberg/";

HttpResponse AnswerIceberg(const Services& services, HttpRequest& request, const Visitor& visitor);

// In the protocol's form, which tells a client whether to give up, try again or look.
HttpResponse IcebergResponseOf(const Failure& failure);

}  // namespace lochan::server
