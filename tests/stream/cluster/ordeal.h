#pragma once

#include "stream/cluster/journal.h"

namespace lochan::stream {

// A cluster with senders and readers, under faults. The seed picks its size, which faults it meets,
// and all that happens. It throws BrokenPromise.
class Ordeal {
 public:
  explicit Ordeal(uint64_t seed);

  World& world() { return world_; }

  // Then the faults stop. The cluster must recover by itself, and at last leave all in the lake.
  void Run();

 private:
  struct Action {
    const char* name;
    int64_t weight;
    std::function<bool(Host&)> act;  // False if it could not be done.
  };

  std::vector<Action> Work();
  std::vector<Action> Mishaps();
  void Step();
  void Meanwhile();
  bool Send(Host& host, bool is_retry);
  bool Wipe(Host& host);
  bool DeclareLosses();
  void Heal();
  void Recover();
  void LeaveAll();

  int64_t copies_;
  bool may_lose_more_;  // Than the copies allow for.
  World world_;
  Journal journal_{world_};
  std::vector<Action> actions_;
  int64_t total_weight_ = 0;
  std::set<std::string> wiped_;
  int depth_ = 0;
};

}  // namespace lochan::stream
