#pragma once

#include <functional>
#include <map>

#include "server/meters.h"
#include "server/shapes.h"
#include "server/threads.h"
#include "stream/node.h"

namespace lochan::server {

// Runs a node: drains what is due, frees the log, and reports to the lake. Work that fails is tried
// again, ever less often, and holds up no other.
class Drainer {
 public:
  Drainer(stream::Node& node, Shapes& shapes, Meters& meters, Duration window);

 private:
  using Clock = std::chrono::steady_clock;
  using Scope = stream::Node::Scope;
  struct Schedule {
    Clock::time_point next;
    int failures = 0;
  };

  void Tidy();
  void Step(const std::stop_token& stop);
  // Unless it is too soon. After a success, the next is due in `period`.
  void Attempt(Schedule& schedule, const std::string& task, const std::string& dataset,
               Duration period, const std::function<void()>& work);
  void Drain(const std::string& dataset, Scope scope);

  stream::Node& node_;
  Shapes& shapes_;
  Meters& meters_;
  Duration window_;
  std::map<std::pair<std::string, std::string>, Schedule> schedules_;
  Schedule tidying_;
  Periodic tidier_;  // Apart, since it holds up requests, and needs no catalog.
  Periodic thread_;
};

}  // namespace lochan::server
