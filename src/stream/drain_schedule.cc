#include "stream/drain_schedule.h"

#include <algorithm>

namespace lochan::stream {

DrainSchedule::DrainSchedule(const Store& store, const Member* member, const Rules& rules,
                             Instant now) {
  using enum Member::Duty;
  constexpr std::chrono::microseconds kCrowdedWindow = std::chrono::seconds(1);
  const StoreStatus status = store.status();
  // A crowded log waits for no window, but a trickle is not to become a file for each batch.
  const auto window = status.is_crowded ? std::min(rules.window, kCrowdedWindow) : rules.window;
  const auto has_waited = [&](Instant since, auto wait) {
    return now < since || now - since >= wait;
  };

  std::map<std::string, Backlog> owned;
  if (member == nullptr) {
    owned = status.backlogs;
  } else {
    for (const auto& [lane, backlog] : store.LaneBacklogs()) {
      const Member::Duty duty = member->DutyTo(lane, backlog);
      const auto reserve_wait = window + (duty == kFirstReserve ? 1 : 2) * rules.stagger;
      const bool is_overdue = has_waited(backlog.waiting_since, reserve_wait) &&
                              has_waited(backlog.relieved_at, reserve_wait);
      if (duty == kOwner) {
        owned[lane.partition.dataset].Add(backlog);
      } else if (duty == kAtOnce || is_overdue) {
        due_[lane.partition.dataset] = Instant();
      } else {
        left_to_others_.insert(lane);
      }
    }
  }
  for (const auto& [dataset, backlog] : owned) {
    if (backlog.weight >= rules.weight || has_waited(backlog.waiting_since, window))
      due_.try_emplace(dataset, backlog.waiting_since);
  }
}

std::vector<std::string> DrainSchedule::DueDatasets() const {
  std::vector<std::string> datasets;
  datasets.reserve(due_.size());
  for (const auto& [dataset, since] : due_) datasets.push_back(dataset);
  std::ranges::stable_sort(datasets, {}, [&](const auto& dataset) { return due_.at(dataset); });
  return datasets;
}

}  // namespace lochan::stream
