#pragma once

#include "server/http_exchange.h"

// The web page's own files. They hold nothing of the lake, so they take no token, and a link from
// anywhere may lead to them.
namespace lochan::server {

inline constexpr std::string_view kPagePath = "/ui/";

bool IsOfPage(std::string_view path);
// Answers every such request, also by a refusal.
HttpResponse AnswerPage(const HttpRequest& request);

}  // namespace lochan::server
