#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/calendar.h"

namespace duckdb {
class DataChunk;
}

// Each takes the events of one key after another. docs/events.md has their meanings.
namespace lochan::engine {

struct Event {
  std::shared_ptr<duckdb::DataChunk> chunk;
  size_t row = 0;
  int64_t time = 0;  // In the unit of the spans.
  int32_t role = 0;
};

struct Match {
  std::vector<Event> events;  // The oldest first.
  bool is_closed = true;
};

class Matcher {
 public:
  virtual ~Matcher() = default;

  virtual void Take(Event event, std::deque<Match>& found) = 0;
  virtual void EndKey(std::deque<Match>& found) = 0;
};

// An event comes once for each of its roles, oldest first. Of those at one instant, the higher role
// comes first, so that none of them follows another.
class SequenceMatcher final : public Matcher {
 public:
  static constexpr int32_t kUntilRole = 1;
  static constexpr int32_t RoleOfStep(size_t step) { return static_cast<int32_t>(2 * step); }

  SequenceMatcher(size_t steps, std::optional<int64_t> longest_span)
      : pending_(steps), longest_span_(longest_span) {}

  void Take(Event event, std::deque<Match>& found) override;
  void EndKey(std::deque<Match>& found) override;

 private:
  std::vector<std::vector<Event>> pending_;  // By the last step that they have met.
  std::optional<int64_t> longest_span_;
};

// Events come newest first.
class TransactionMatcher final : public Matcher {
 public:
  static constexpr int32_t kStartRole = 1;
  static constexpr int32_t kEndRole = 2;

  struct Rules {
    int32_t wanted_roles = 0;  // Those that a closed transaction has.
    std::optional<int64_t> longest_span;
    std::optional<int64_t> longest_pause;
    size_t most_events = 0;
  };
  explicit TransactionMatcher(const Rules& rules) : rules_(rules) {}

  void Take(Event event, std::deque<Match>& found) override;
  void EndKey(std::deque<Match>& found) override;

 private:
  Rules rules_;
  std::vector<Event> open_;
};

}  // namespace lochan::engine
