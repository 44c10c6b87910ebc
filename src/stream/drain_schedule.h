#pragma once

#include <set>

#include "stream/member.h"

namespace lochan::stream {

// When a node drains what it holds, as of one moment.
class DrainSchedule {
 public:
  struct Rules {
    std::chrono::microseconds window;
    int64_t weight = 0;  // So much need not wait.
    // How much longer each reserve waits, and how long after another node's last drain of the lane.
    std::chrono::microseconds stagger;
  };
  // `member` is null outside a cluster.
  DrainSchedule(const Store& store, const Member* member, const Rules& rules, Instant now);

  // The longest waiting first.
  std::vector<std::string> DueDatasets() const;
  // Whether a drain of its dataset is to take the lane.
  bool Takes(const Lane& lane) const { return !left_to_others_.contains(lane); }

 private:
  std::map<std::string, Instant> due_;  // Each with how long it has waited.
  std::set<Lane> left_to_others_;
};

}  // namespace lochan::stream
