#include "engine/events/matchers.h"

#include <algorithm>
#include <utility>

namespace lochan::engine {
namespace {

bool AreFurtherApart(const Event& older, const Event& newer, const std::optional<int64_t>& most) {
  return most && Int128{newer.time} - older.time > *most;
}

}  // namespace

void SequenceMatcher::Take(Event event, std::deque<Match>& found) {
  if (event.role == kUntilRole) return EndKey(found);
  const size_t step = event.role / RoleOfStep(1);
  std::vector<Event> events;
  if (step > 0) {
    events = std::exchange(pending_.at(step - 1), {});
    if (events.empty() || AreFurtherApart(events[0], event, longest_span_)) return;
  }
  events.push_back(std::move(event));
  if (step + 1 == pending_.size()) return found.push_back({std::move(events)});
  pending_.at(step) = std::move(events);
}

void SequenceMatcher::EndKey(std::deque<Match>& /*found*/) {
  for (std::vector<Event>& events : pending_) events.clear();
}

void TransactionMatcher::Take(Event event, std::deque<Match>& found) {
  if (!open_.empty() &&
      ((event.role & kEndRole) != 0 || AreFurtherApart(event, open_[0], rules_.longest_span) ||
       AreFurtherApart(event, open_.back(), rules_.longest_pause)))
    EndKey(found);
  open_.push_back(std::move(event));
  if ((open_.back().role & kStartRole) != 0 || open_.size() >= rules_.most_events) EndKey(found);
}

void TransactionMatcher::EndKey(std::deque<Match>& found) {
  if (open_.empty()) return;
  std::ranges::reverse(open_);
  const int32_t roles = (open_[0].role & kStartRole) | (open_.back().role & kEndRole);
  found.push_back({std::exchange(open_, {}), roles == rules_.wanted_roles});
}

}  // namespace lochan::engine
