#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "catalog/session.h"
#include "core/environment.h"

namespace lochan {

// Other kinds of writer take no lock: they race for the next snapshot id, and try again some ten
// times. Beside writers of ours that never rest they would lose every time. So now and then a
// commit looks for such a loser, and holds the lake's lock until its next try has landed.
// Safe to use from any thread.
class LoserWatch {
 public:
  LoserWatch(ConnectionPool& pool, Environment& environment)
      : pool_(pool), environment_(environment) {}

  // Call it after committing the snapshots in (previous, last].
  void MakeWay(const Snapshot& previous, const Snapshot& last, const Patience& patience) noexcept;

 private:
  bool SeesLoser(SnapshotId first, SnapshotId last, const Patience& patience);
  void AwaitLoser(const Patience& patience);

  ConnectionPool& pool_;
  Environment& environment_;
  std::mutex mutex_;  // Guards the rest.
  std::optional<int64_t> losses_;
  Instant losses_rose_at_;
};

}  // namespace lochan
