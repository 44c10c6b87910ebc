#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "catalog/session.h"
#include "core/streams.h"

namespace lochan {

// The ranges that drains have covered. There is one for each lane, and every heartbeat and every
// read of a stream wants them all, so they are loaded only when they have changed. Safe to use
// from any thread.
class StreamRanges {
 public:
  static Statement SelectVersion();
  // `version` is what that gave in the same transaction.
  std::vector<DrainedRange> Load(Session& session, const Rows& version);

  static Statements Insert(std::span<const DrainedRange> ranges, SnapshotId snapshot);
  static Statement Delete(const DrainedRange& range);

 private:
  struct Loaded {
    std::array<int64_t, 3> version{};
    std::vector<DrainedRange> ranges;
  };

  std::mutex mutex_;
  std::shared_ptr<const Loaded> last_ = std::make_shared<Loaded>();
};

}  // namespace lochan
