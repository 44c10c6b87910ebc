#pragma once

#include <condition_variable>
#include <mutex>
#include <set>

#include "core/environment.h"
#include "stream/holdings.h"
#include "stream/hot_source.h"
#include "stream/log.h"
#include "stream/staging.h"

namespace lochan::stream {

struct StoreLimits {
  int64_t segment_bytes = int64_t{64} << 20U;
  int64_t log_bytes = int64_t{10} << 30U;
  int64_t spare_disk_bytes = int64_t{128} << 20U;  // Left for the drain, which may share the disk.
  int64_t batches = 1'000'000;
  size_t lanes = 10'000;
  size_t pins = 10'000;
  // How long a drained batch stays for a query that took its snapshot before the drain.
  std::chrono::microseconds grace = std::chrono::seconds(30);
  std::chrono::microseconds pin_life = std::chrono::minutes(5);  // Since its last use.
};

struct StoreStatus {
  // By dataset: of the batches that arrived here, and of the copies of others'.
  std::map<std::string, Backlog> backlogs;
  std::map<std::string, Backlog> copy_backlogs;
  int64_t log_bytes = 0;
  int64_t syncs = 0;
  size_t pins = 0;
  bool is_crowded = false;  // Half of some limit is used.
  std::string refusal;      // Why it takes no batch, if it does not.
};

// A node's hot tier: its log, and what it knows of that. Safe to use from any thread.
class Store final : public HotSource {
 public:
  // Recovers the log. Only Start() makes it take batches.
  Store(Disk& disk, Environment& environment, const StoreLimits& limits,
        const std::function<void(const std::string&)>& salvage);

  // The run that wrote the log, if there was one, until Start().
  std::optional<Origin> origin() const;
  void Start(const Origin& origin, bool is_member);
  // No batch will arrive before this time.
  void Postpone(Instant earliest);
  // An earlier run may have removed batches that were drained up to this snapshot.
  void RaiseHorizon(SnapshotId snapshot);
  // From now on Append() throws Overloaded, with that message. It waits for those under way.
  void Close(std::string reason);

  // Returns once the batch survives a power cut and is visible. Callers that overlap share a sync.
  // After Overloaded or kInvalid it was not stored; after kUnknownOutcome it may be.
  Receipt Append(const Submission& submission);
  // The same for a peer's batches, all or none. It ignores repeats, and stops at a gap. Gives, for
  // each parcel, the sequence up to which it or the lake has the lane.
  std::vector<int64_t> AppendCopies(const Forward& forward);
  // From its return on, no copy of any other run is stored.
  void TakeCopiesOnlyOf(std::set<Origin> peers);
  // Promises that no batch will arrive before about now, if the disk allows.
  void Mark();

  Manifest Pin(SnapshotId snapshot, bool is_fresh) override;
  std::vector<std::string> Read(uint64_t pin, const Piece& piece) override;
  void Release(uint64_t pin) override;

  // The records of the lane's batches from `first` on, until they come to so many bytes.
  std::vector<std::string> ReadFrom(const Lane& lane, int64_t first, int64_t bytes);

  std::map<Lane, LaneBacklog> LaneBacklogs() const;
  // The oldest batches of those lanes, if any, with the records of all that are no repeats.
  std::pair<Drain, std::vector<std::string>> PrepareDrain(const std::string& dataset,
                                                          const LaneFilter& takes,
                                                          int64_t most_weight);
  // As Holdings has them.
  void NoteDrained(std::span<const DrainedRange> ranges);
  void NoteRecorded(const StreamRecords& records);
  // With those that it was given before, they are all that were drained up to that snapshot.
  void NoteKeys(std::span<const PackedKeys> packs, SnapshotId through);
  void ForgetKeysBefore(Instant time);
  // Ends the last segment, and with it any doubt about a write that failed.
  void Seal();
  // Removes the segments that nobody needs. Without patience it grants no grace.
  void Tidy(bool is_patient);

  struct Standing {
    Instant watermark;      // The lake has every row that arrived here before it,
    SnapshotId drained_at;  // by this snapshot.
    Instant logged;         // The time of the last record that is no copy.
    SnapshotId horizon;
    Origin oldest_held;
    Instant oldest_key;
    SnapshotId keys_known_through;
  };
  Standing standing() const;
  StoreStatus status() const;

 private:
  struct Waiter {
    // With neither, it wants a mark.
    const Submission* submission = nullptr;
    const Forward* forward = nullptr;
    bool is_done = false;
    Receipt receipt;
    std::vector<int64_t> reached;
    std::exception_ptr error;
  };
  struct Staged {
    std::vector<Record> records;
    std::vector<Waiter*> dependents;  // Those whose fate is that of the records.
  };
  struct HeldPin {
    SnapshotId snapshot;
    Instant last_use;
  };
  class Turn;

  void Replay(const Record& record, const Location& location);
  void Await(Waiter& waiter);
  void WriteGroup(std::span<Waiter* const> group) noexcept;
  Staged Stage(std::span<Waiter* const> group, bool has_room) const;
  void Roll();
  std::vector<std::string> ReadRecords(std::span<const Location> locations) const;
  // It wants `mutex_` held.
  bool IsOver(int64_t share) const;

  Disk& disk_;
  Environment& environment_;
  StoreLimits limits_;

  mutable std::mutex mutex_;  // Guards all below but the log, which is for the holder of a Turn.
  std::condition_variable turn_ended_;
  bool is_turn_taken_ = false;
  std::vector<Waiter*> queue_;
  std::optional<Origin> origin_;
  std::optional<std::string> closed_ = "The server is starting";
  std::string trouble_;  // With the last write.
  Instant logged_time_;
  Instant last_time_;  // No batch will arrive before it, even after a restart.
  Holdings holdings_;
  RecentKeys keys_;
  // For a member of a cluster.
  std::optional<DrainedKeys> drained_keys_;
  SnapshotId keys_known_through_;
  std::set<Origin> peers_;
  std::map<uint64_t, HeldPin> pins_;
  int64_t syncs_ = 0;
  Log log_;
};

}  // namespace lochan::stream
