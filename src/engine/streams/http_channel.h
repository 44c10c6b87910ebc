#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/streams.h"

namespace lochan::engine {

// POSTs to one URL of a node, over a connection that it keeps. It is not DuckDB's client, which
// cannot POST without httpfs, and would go through the user's proxy. For one thread at a time.
class HttpChannel {
 public:
  // It gives up once no byte has moved for `longest_silence`.
  HttpChannel(const std::string& url, const StreamPass& pass,
              std::chrono::milliseconds longest_silence);
  ~HttpChannel();

  // Gives the body of a reply of 200. Throws kUnavailable, or kCancelled.
  std::string Post(std::string_view body, const std::function<bool()>& is_cancelled);

 private:
  struct Handles;

  std::chrono::milliseconds longest_silence_;
  std::unique_ptr<Handles> handles_;
};

}  // namespace lochan::engine
