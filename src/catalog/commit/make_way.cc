#include "catalog/commit/make_way.h"

#include "catalog/read/snapshots.h"
#include "catalog/row_reader.h"

namespace lochan {
namespace {

using std::chrono::milliseconds;

constexpr int64_t kSnapshotsBetweenLooks = 16;
// A rest this long is room enough for another writer's commit.
constexpr milliseconds kRest{50};
// Our writers get so long between two waits, or a tireless loser would take the lake from them.
constexpr milliseconds kOurTurn{150};
// Longer than the reference's first eight waits between tries.
constexpr milliseconds kLongestWaitForLoser{2000};
// For so long after a loss was counted, any failed transaction is taken for another.
constexpr milliseconds kSuspicion{3000};
constexpr milliseconds kBetweenPolls{2};

// `times` are those of the last snapshots, newest first.
bool HasHadNoRest(const Rows& times, Instant now) {
  Instant later = now;
  for (const Cells& cells : times) {
    const Instant time = RowReader(cells, "ducklake_snapshot").Time();
    if (later - time > kRest) return false;
    if (now - time > kOurTurn) return true;
    later = std::min(later, time);
  }
  return true;
}

}  // namespace

void LoserWatch::MakeWay(const Snapshot& previous, const Snapshot& last,
                         const Patience& patience) noexcept {
  const int64_t stretch = previous.id.value / kSnapshotsBetweenLooks;
  if (stretch == last.id.value / kSnapshotsBetweenLooks || last.time - previous.time > kRest)
    return;
  try {
    if (SeesLoser({stretch * kSnapshotsBetweenLooks}, last.id, patience)) AwaitLoser(patience);
  } catch (const std::exception&) {
    return;  // The commit has landed, and a courtesy must not fail it.
  }
}

bool LoserWatch::SeesLoser(SnapshotId first, SnapshotId last, const Patience& patience) {
  const auto select = pool_.backend().SelectSignsOfLosers(first, last);
  if (!select) return false;
  const auto results = Session(pool_, Session::Mode::kRead, patience).Finish({*select});
  RowReader signs(results[0].at(0), "the server's statistics");
  const int64_t losses = signs.Integer();
  const Instant now = environment_.Now();
  const std::scoped_lock lock(mutex_);
  if (losses > std::exchange(losses_, losses).value_or(losses)) losses_rose_at_ = now;
  return signs.Integer() != 0 && now - losses_rose_at_ < kSuspicion;
}

void LoserWatch::AwaitLoser(const Patience& patience) {
  Session session(pool_, Session::Mode::kWrite, patience);
  const auto results = session.Run(
      {SelectLatestSnapshot(),
       {"SELECT snapshot_time FROM @ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1024"}});
  if (!HasHadNoRest(results[1], environment_.Now())) return;
  const SnapshotId latest = ReadLatestSnapshot(results[0]).id;
  for (milliseconds waited{0}; waited < kLongestWaitForLoser; waited += kBetweenPolls) {
    Wait(patience, "another kind of writer").Check();
    environment_.Sleep(kBetweenPolls);
    if (ReadLatestSnapshot(session.Run({SelectLatestSnapshot()})[0]).id != latest) return;
  }
}

}  // namespace lochan
