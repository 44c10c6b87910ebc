#pragma once

#include "core/environment.h"
#include "engine/streams/stream_lake.h"
#include "server/meters.h"
#include "server/sql/databases.h"
#include "server/threads.h"

namespace lochan::server {

// Keeps the whole lake in shape, on a thread of its own. A step that fails does not stop the
// others.
class Upkeep {
 public:
  Upkeep(const Config& config, Databases& databases, engine::StreamLake& lake,
         Environment& environment, Meters& meters, const stream::Member* member);

 private:
  void Run(const std::stop_token& stop);
  // `work` gives how much it did.
  void Step(const std::string& step, const std::stop_token& stop,
            const std::function<int64_t()>& work);
  int64_t ApplyRetention(const std::string& dataset, Duration retention,
                         const std::stop_token& stop);

  const Config& config_;
  Databases& databases_;
  engine::StreamLake& lake_;
  Environment& environment_;
  Meters& meters_;
  const stream::Member* member_;
  std::optional<Instant> last_orphan_search_;
  Periodic thread_;
};

}  // namespace lochan::server
