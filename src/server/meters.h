#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "stream/node.h"

namespace lochan::server {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// What the server tells Prometheus. Safe to use from any thread.
class Meters {
 public:
  Meters();
  ~Meters();

  // `code` is "ok", or that of the failure.
  void CountRequest(const std::string& route, const std::string& code, double seconds);
  void CountBatch(const std::string& dataset, const stream::Receipt& receipt, int64_t rejected);
  void CountDrain(const std::string& dataset, int64_t rows, double seconds);
  void CountFailure(const std::string& task);

  std::string Text(stream::Node& node, Instant now);

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace lochan::server
