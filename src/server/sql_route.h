#pragma once

#include "server/access/gate.h"
#include "server/http_exchange.h"
#include "server/sql/databases.h"

namespace lochan::server {

inline constexpr std::string_view kSqlPath = "/v1/sql";

struct QueryServices {
  const Config& config;
  Gate& gate;
  Databases& databases;
};

// It reads the SQL into `body`.
HttpResponse AnswerSql(const QueryServices& services, HttpRequest& request, const Visitor& visitor,
                       RequestBody& body);

// In lower case, and without its parameters.
std::string MediaTypeOf(std::string_view header);

}  // namespace lochan::server
