#include "stream/store.h"

#include <algorithm>

#include "stream/refusals.h"

namespace lochan::stream {
namespace {

[[noreturn]] void FailAsTooOld() {
  throw Error(ErrorKind::kConflict,
              "The stream has moved on since this transaction began. Run it again");
}

void MarkIfRepeat(BatchSummary& batch, const DrainedKeys& keys, SnapshotId by = {INT64_MAX}) {
  batch.is_repeat |= batch.key && keys.IsRepeated({*batch.key, batch.arrival}, by);
}

}  // namespace

// The right to write to the log.
class Store::Turn {
 public:
  // It lets go of `lock`, and has it again when it ends.
  Turn(Store& store, std::unique_lock<std::mutex>& lock) : store_(store), lock_(lock) {
    store.turn_ended_.wait(lock, [&] { return !store.is_turn_taken_; });
    store.is_turn_taken_ = true;
    lock.unlock();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    lock_.lock();
    store_.is_turn_taken_ = false;
    store_.turn_ended_.notify_all();
  }

 private:
  Store& store_;
  std::unique_lock<std::mutex>& lock_;
};

Store::Store(Disk& disk, Environment& environment, const StoreLimits& limits,
             const std::function<void(const std::string&)>& salvage)
    : disk_(disk),
      environment_(environment),
      limits_(limits),
      log_(disk, {[this](const Location& location, std::string_view record) {
                    Replay(DecodeRecord(record), location);
                  },
                  salvage}) {}

void Store::Replay(const Record& record, const Location& location) {
  const auto* batch = std::get_if<BatchRecord>(&record);
  if (batch != nullptr) {
    holdings_.Add(*batch, location, environment_.Now());
    if (batch->key) keys_.Add(*batch->key, batch->time);
    if (batch->is_copy) return;
    origin_ = batch->lane.origin;  // A salvage may have lost the start.
  }
  if (const auto* start = std::get_if<StartRecord>(&record)) origin_ = start->origin;
  logged_time_ =
      std::max(logged_time_, std::visit([](const auto& any) { return any.time; }, record));
  last_time_ = std::max(last_time_, logged_time_);
}

std::optional<Origin> Store::origin() const {
  const std::scoped_lock lock(mutex_);
  return origin_;
}

void Store::Start(const Origin& origin, bool is_member) {
  std::unique_lock lock(mutex_);
  origin_ = origin;
  if (is_member) drained_keys_.emplace();
  {
    const Turn turn(*this, lock);
    Roll();
  }
  closed_.reset();
}

void Store::Postpone(Instant earliest) {
  const std::scoped_lock lock(mutex_);
  last_time_ = std::max(last_time_, earliest);
}

void Store::RaiseHorizon(SnapshotId snapshot) {
  const std::scoped_lock lock(mutex_);
  holdings_.RaiseHorizon(snapshot);
}

void Store::Seal() {
  std::unique_lock lock(mutex_);
  const Turn turn(*this, lock);
  Roll();
}

void Store::Close(std::string reason) {
  std::unique_lock lock(mutex_);
  if (!closed_) closed_ = std::move(reason);
  turn_ended_.wait(lock, [&] { return !is_turn_taken_ && queue_.empty(); });
}

bool Store::IsOver(int64_t share) const {
  return log_.bytes() >= limits_.log_bytes / share ||
         holdings_.batch_count() >= limits_.batches / share;
}

void Store::Roll() {
  std::unique_lock lock(mutex_);
  const StartRecord start{*origin_, NextTime(environment_, last_time_)};
  lock.unlock();
  log_.Roll(EncodeRecord(start));
  lock.lock();
  last_time_ = logged_time_ = start.time;
}

Receipt Store::Append(const Submission& submission) {
  Waiter waiter{&submission};
  Await(waiter);
  if (waiter.error) std::rethrow_exception(waiter.error);
  return waiter.receipt;
}

std::vector<int64_t> Store::AppendCopies(const Forward& forward) {
  Waiter waiter{.forward = &forward};
  Await(waiter);
  if (waiter.error) std::rethrow_exception(waiter.error);
  return std::move(waiter.reached);
}

void Store::TakeCopiesOnlyOf(std::set<Origin> peers) {
  std::unique_lock lock(mutex_);
  if (peers == peers_) return;
  turn_ended_.wait(lock, [&] { return !is_turn_taken_; });
  peers_ = std::move(peers);
}

void Store::Mark() {
  Waiter waiter;
  Await(waiter);
}

// Whoever finds the log free writes for all who wait.
void Store::Await(Waiter& waiter) {
  std::unique_lock lock(mutex_);
  if (closed_ && (waiter.submission != nullptr || waiter.forward != nullptr))
    throw Overloaded(*closed_);
  queue_.push_back(&waiter);
  turn_ended_.wait(lock, [&] { return waiter.is_done || !is_turn_taken_; });
  if (waiter.is_done) return;
  const std::vector<Waiter*> group = std::exchange(queue_, {});
  {
    const Turn turn(*this, lock);
    WriteGroup(group);
  }
  for (Waiter* member : group) member->is_done = true;
}

Store::Staged Store::Stage(std::span<Waiter* const> group, bool has_room) const {
  Staging staging({environment_, *origin_, last_time_, holdings_, keys_, drained_keys_, peers_,
                   has_room, limits_.lanes});
  std::vector<Waiter*> dependents;
  bool wants_mark = false;
  for (Waiter* waiter : group) {
    try {
      if (waiter->forward != nullptr) {
        waiter->reached = staging.Add(*waiter->forward);
        dependents.push_back(waiter);
      } else if (waiter->submission != nullptr) {
        const Staging::Outcome outcome = staging.Add(*waiter->submission);
        waiter->receipt = outcome.receipt;
        if (outcome.needs_write) dependents.push_back(waiter);
      } else {
        wants_mark = true;
      }
    } catch (const std::exception&) {
      waiter->error = std::current_exception();
    }
  }
  if (wants_mark) staging.AddMark();
  return {std::move(staging).TakeRecords(), std::move(dependents)};
}

// NOLINTNEXTLINE(bugprone-exception-escape): ending the process is meant, as said below.
void Store::WriteGroup(std::span<Waiter* const> group) noexcept {
  Staged staged{.dependents = {group.begin(), group.end()}};
  std::vector<Location> locations;
  std::unique_lock lock(mutex_, std::defer_lock);
  try {
    if (log_.must_roll() || log_.last_segment_bytes() >= limits_.segment_bytes) Roll();
    const bool has_disk = disk_.FreeBytes() > limits_.spare_disk_bytes;
    lock.lock();
    const bool has_room = has_disk && !IsOver(1);
    staged = Stage(group, has_room);
    trouble_ = has_room ? "" : kLogIsFull;
    lock.unlock();
    if (staged.records.empty()) return;
    std::vector<std::string> records;
    std::ranges::transform(staged.records, std::back_inserter(records), EncodeRecord);
    locations = log_.Append(records);
  } catch (const std::exception& error) {
    if (!lock) lock.lock();
    trouble_ = error.what();
    const auto failure =
        log_.is_in_doubt()
            ? std::make_exception_ptr(Error(ErrorKind::kUnknownOutcome,
                                            "The batch may or may not be stored: {}", error.what()))
            : std::make_exception_ptr(
                  Overloaded(std::format("The batch was not stored: {}", error.what())));
    for (Waiter* waiter : staged.dependents) waiter->error = failure;
    return;
  }
  // A failure from here on would leave the log ahead of what we know, so it ends the process.
  lock.lock();
  ++syncs_;
  for (size_t i = 0; i < locations.size(); ++i) Replay(staged.records[i], locations[i]);
}

Manifest Store::Pin(SnapshotId snapshot, bool is_fresh) {
  if (is_fresh) Mark();
  const std::scoped_lock lock(mutex_);
  if (snapshot < holdings_.horizon()) FailAsTooOld();
  if (pins_.size() >= limits_.pins)
    throw Error(ErrorKind::kUnavailable, "{} transactions are reading streams", pins_.size());
  const uint64_t pin = environment_.RandomBits();
  pins_[pin] = {snapshot, environment_.Now()};
  if (!drained_keys_) return {*origin_, pin, last_time_, holdings_.PiecesAfter(snapshot)};
  std::vector<Listing> listings = holdings_.ListAfter(snapshot);
  for (Listing& listing : listings) {
    for (BatchSummary& batch : listing.batches) MarkIfRepeat(batch, *drained_keys_, snapshot);
  }
  return {*origin_, pin, last_time_, {}, std::move(listings), keys_known_through_};
}

std::vector<std::string> Store::ReadRecords(std::span<const Location> locations) const {
  std::vector<std::string> records;
  try {
    for (const Location& location : locations) records.push_back(log_.Read(location));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kNotFound) FailAsTooOld();
    throw;
  }
  return records;
}

std::vector<std::string> Store::Read(uint64_t pin, const Piece& piece) {
  std::unique_lock lock(mutex_);
  // Without its pin, a reader may still be lucky.
  if (const auto held = pins_.find(pin); held != pins_.end())
    held->second.last_use = environment_.Now();
  const auto locations = holdings_.Locate(piece);
  lock.unlock();
  if (!locations) FailAsTooOld();
  return ReadRecords(*locations);
}

void Store::Release(uint64_t pin) {
  const std::scoped_lock lock(mutex_);
  pins_.erase(pin);
}

std::vector<std::string> Store::ReadFrom(const Lane& lane, int64_t first, int64_t bytes) {
  std::unique_lock lock(mutex_);
  const std::vector<Location> locations = holdings_.LocateFrom(lane, first, bytes);
  lock.unlock();
  return ReadRecords(locations);
}

std::map<Lane, LaneBacklog> Store::LaneBacklogs() const {
  std::map<Lane, LaneBacklog> backlogs;
  const std::scoped_lock lock(mutex_);
  holdings_.VisitBacklogs([&](const Lane& lane, const LaneBacklog& backlog) {
    backlogs.emplace_hint(backlogs.end(), lane, backlog);
  });
  return backlogs;
}

std::pair<Drain, std::vector<std::string>> Store::PrepareDrain(const std::string& dataset,
                                                               const LaneFilter& takes,
                                                               int64_t most_weight) {
  std::unique_lock lock(mutex_);
  DrainPlan plan = holdings_.Plan(dataset, takes, most_weight, last_time_ + kTick);
  Drain drain{*origin_, std::move(plan.ranges)};
  if (drained_keys_) {
    drain.keys_known_through = keys_known_through_;
    for (DrainPlan::Entry& batch : plan.batches) MarkIfRepeat(batch.summary, *drained_keys_);
  }
  lock.unlock();
  DrainedKeys taken;
  std::vector<Location> locations;
  for (auto& [range, batch, location] : plan.batches) {
    if (drain.keys_known_through) MarkIfRepeat(batch, taken);
    if (batch.is_repeat) continue;
    locations.push_back(location);
    drain.ranges[range].rows += batch.rows;
    drain.ranges[range].late_rows += batch.times.late_rows;
    if (!batch.key) continue;
    taken.Add({*batch.key, batch.arrival});
    drain.keys.Add({*batch.key, batch.arrival});
  }
  return {std::move(drain), ReadRecords(locations)};
}

void Store::NoteDrained(std::span<const DrainedRange> ranges) {
  const std::scoped_lock lock(mutex_);
  holdings_.NoteDrained(ranges, environment_.Now());
}

void Store::NoteRecorded(const StreamRecords& records) {
  const std::scoped_lock lock(mutex_);
  holdings_.NoteRecorded(records, environment_.Now());
}

void Store::NoteKeys(std::span<const PackedKeys> packs, SnapshotId through) {
  const std::scoped_lock lock(mutex_);
  for (const PackedKeys& pack : packs) {
    keys_.Add(pack);
    if (drained_keys_) drained_keys_->Add(pack);
    through = std::max(through, pack.snapshot);
  }
  keys_known_through_ = std::max(keys_known_through_, through);
}

void Store::ForgetKeysBefore(Instant time) {
  const std::scoped_lock lock(mutex_);
  if (drained_keys_) drained_keys_->ForgetBefore(time);
}

void Store::Tidy(bool is_patient) {
  const bool is_short_of_disk = disk_.FreeBytes() <= 2 * limits_.spare_disk_bytes;
  std::vector<std::shared_ptr<DiskFile>> removed;  // Closed after the turn.
  std::unique_lock lock(mutex_);
  const Turn turn(*this, lock);
  std::unique_lock state(mutex_);
  const Instant now = environment_.Now();
  std::erase_if(pins_, [&](const auto& pin) {
    return std::chrono::abs(now - pin.second.last_use) > limits_.pin_life;
  });
  SnapshotId pinned{INT64_MAX};
  for (const auto& [id, pin] : pins_) pinned = std::min(pinned, pin.snapshot);
  const bool gives_grace = is_patient && !is_short_of_disk && !IsOver(2);
  const auto needed =
      holdings_.FirstNeededSegment(pinned, gives_grace ? now - limits_.grace : Instant::max());
  // Only a sealed segment can go, and a slow stream would take days to fill one.
  const bool seals = holdings_.HasDrainedBatchIn(log_.last_segment());
  const int64_t first_kept = needed.value_or(log_.last_segment());
  holdings_.RaiseHorizon(holdings_.LastDrainBefore(first_kept));
  state.unlock();
  // First, since a full disk has no room for another segment.
  removed = log_.RemoveBefore(first_kept);
  // Only now, or the lake might forget having drained batches that a recovery then finds.
  state.lock();
  holdings_.ForgetBefore(first_kept, *origin_);
  state.unlock();
  if (seals || log_.must_roll()) Roll();
}

Store::Standing Store::standing() const {
  const std::scoped_lock lock(mutex_);
  const Instant now = environment_.Now();
  return {holdings_.OldestUndrained().value_or(last_time_ + kTick),
          holdings_.last_own_drain(),
          logged_time_,
          holdings_.horizon(),
          holdings_.OldestOrigin().value_or(origin_.value_or(Origin())),
          drained_keys_ ? drained_keys_->Horizon(now) : keys_.Horizon(now),
          keys_known_through_};
}

StoreStatus Store::status() const {
  const bool is_short_of_disk = disk_.FreeBytes() <= 2 * limits_.spare_disk_bytes;
  const std::scoped_lock lock(mutex_);
  StoreStatus status{.log_bytes = log_.bytes(),
                     .syncs = syncs_,
                     .pins = pins_.size(),
                     .is_crowded = is_short_of_disk || IsOver(2),
                     .refusal = closed_.value_or(trouble_)};
  holdings_.VisitBacklogs([&](const Lane& lane, const LaneBacklog& backlog) {
    const bool is_own = origin_ && lane.origin.node == origin_->node;
    (is_own ? status.backlogs : status.copy_backlogs)[lane.partition.dataset].Add(backlog);
  });
  return status;
}

}  // namespace lochan::stream
