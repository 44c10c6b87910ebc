#pragma once

#include <set>

#include "core/environment.h"
#include "stream/forward.h"
#include "stream/holdings.h"
#include "stream/recent_keys.h"

namespace lochan::stream {

inline constexpr std::chrono::microseconds kTick{1};
inline constexpr const char* kLogIsFull =
    "The log or its disk is full until a drain has made room. Send the batch again later";

// The present, unless the clock has gone back.
inline Instant NextTime(Environment& environment, Instant after) {
  return std::max(environment.Now(), after + kTick);
}

struct Submission {
  StreamPartition partition;
  std::optional<BatchKey> key;
  std::string_view batch;
};

struct Receipt {
  bool is_duplicate = false;
  int64_t rows = 0;
  int64_t late_rows = 0;
  int64_t sequence = 0;  // In its lane, if it was written.
};

// Decides what one write adds to a log. What it refuses leaves no trace in it.
class Staging {
 public:
  // The store as it is before the write.
  struct Basis {
    Environment& environment;
    const Origin& origin;
    Instant time;
    const Holdings& holdings;
    const RecentKeys& keys;
    const std::optional<DrainedKeys>& drained_keys;  // Set in a cluster.
    const std::set<Origin>& peers;
    bool has_room;
    size_t most_lanes;
  };
  explicit Staging(const Basis& basis) : basis_(basis), time_(basis.time) {}

  struct Outcome {
    Receipt receipt;
    bool needs_write = false;  // Or the receipt holds even if the write fails.
  };
  Outcome Add(const Submission& submission);
  // As Store::AppendCopies().
  std::vector<int64_t> Add(const Forward& forward);
  void AddMark();

  // They point into the submissions and the forwards.
  std::vector<Record> TakeRecords() && { return std::move(records_); }

 private:
  int64_t& LastSequence(const Lane& lane);

  Basis basis_;
  Instant time_;
  std::vector<Record> records_;
  std::map<Lane, int64_t> sequences_;
  RecentKeys new_keys_;
  size_t new_lanes_ = 0;
};

}  // namespace lochan::stream
