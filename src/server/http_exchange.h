#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/failure.h"
#include "server/request_body.h"

// One request and its answer, apart from the library that carries them.
namespace lochan::server {

class HttpRequest {
 public:
  virtual ~HttpRequest() = default;

  virtual const std::string& method() const = 0;
  virtual const std::string& path() const = 0;
  // With its percent signs.
  virtual std::string_view raw_path() const = 0;
  virtual const std::string& peer() const = 0;
  virtual std::optional<std::string> Header(const std::string& name) const = 0;
  virtual std::vector<std::pair<std::string, std::string>> Parameters() const = 0;
  // All of it, and decompressed.
  virtual void ReadBody(RequestBody& body) = 0;
  // Tells whether the caller has gone. Safe from any thread until the answer has been sent.
  virtual std::function<bool()> AbandonmentCheck() const = 0;
};

struct HttpResponse {
  int status = 200;
  std::string content_type = "application/json";
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
  // If it is set, appends what follows `body`, and gives false at the end. If it throws, the
  // connection is cut, so that no caller takes a part for the whole.
  std::function<bool(std::string&)> more;
};

HttpResponse ResponseOf(const Failure& failure);

}  // namespace lochan::server
