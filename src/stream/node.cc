#include "stream/node.h"

#include <algorithm>

#include "core/text.h"
#include "stream/drain_schedule.h"
#include "stream/refusals.h"
#include "stream/start_checks.h"

namespace lochan::stream {
namespace {

// Time enough to give up on two peers in turn.
constexpr std::chrono::seconds kLongestWaitForCopies{12};

Origin NextOrigin(const Store& store, const StreamRecords& recorded, Environment& environment) {
  const std::optional<Origin> last = store.origin();
  if (!last) return {NewUuid(environment), 1};
  const StreamNode* known = recorded.FindNode(last->node);
  return {last->node, std::max(known != nullptr ? known->origin : *last, *last).incarnation + 1};
}

// How many nodes have each acknowledged batch that the node's earlier runs left undrained.
int64_t EarlierCopies(const Store& store, const StreamNode* before) {
  if (store.status().backlogs.empty()) return INT64_MAX;
  return before != nullptr && before->is_member() && before->may_hold_rows ? before->member.copies
                                                                           : 1;
}

// No later snapshot has taken a batch that the node held.
SnapshotId LastDrainOf(const std::string& node, const StreamRecords& recorded) {
  // A member holds copies too, and its peers may have removed its last ranges.
  const StreamNode* known = recorded.FindNode(node);
  if (known != nullptr && known->member.incarnation > 0) return recorded.LastDrain();
  SnapshotId last;
  for (const DrainedRange& range : recorded.ranges) {
    if (range.lane.origin.node == node) last = std::max(last, range.snapshot);
  }
  return last;
}

// Readers take a batch's first try. Were a later one drained as it is, its rows would move in time,
// and past later changes of their keys.
void Backdate(std::vector<std::string>& records, const std::map<BatchKey, Instant>& firsts) {
  for (std::string& bytes : records) {
    BatchRecord record = DecodeBatchRecord(bytes);
    const auto first = record.key ? firsts.find(*record.key) : firsts.end();
    if (first == firsts.end() || first->second >= record.time ||
        first->second < record.time - kKeyLife)
      continue;
    record.time = first->second;
    bytes = EncodeRecord(record);
  }
}

DrainSchedule ScheduleOf(const Store& store, const std::optional<Member>& member,
                         const NodeOptions& options, Instant now) {
  const auto stagger = options.cluster.value_or(MemberOptions()).lease;
  return {store, member ? &*member : nullptr, {options.window, options.drain_weight, stagger}, now};
}

}  // namespace

Node::Node(Disk& disk, Archive& archive, Environment& environment, const NodeOptions& options,
           std::string address)
    : archive_(archive),
      environment_(environment),
      options_(options),
      store_(disk, environment, options.limits,
             options.salvages ? [this](const std::string& damage) { damage_.push_back(damage); }
                              : std::function<void(const std::string&)>()),
      address_(std::move(address)) {
  const StreamRecords before = archive.Load();
  store_.NoteRecorded(before);
  CheckLogMayRun(store_, before, {options.cluster.has_value(), options.salvages, !damage_.empty()});
  origin_ = NextOrigin(store_, before, environment);
  Join(before);

  // Only now can no commit of the run before still land.
  const std::scoped_lock lock(reporting_);
  const StreamRecords recorded = LoadAndLearn();
  store_.RaiseHorizon(LastDrainOf(origin_.node, recorded));
  store_.Postpone(EarliestArrival(recorded, origin_.node));
  opens_at_ = ReservedUntil(recorded.nodes);
}

void Node::Join(const StreamRecords& recorded) {
  const StreamNode* before = recorded.FindNode(origin_.node);
  const Instant earliest = EarliestArrival(recorded, origin_.node);
  if (!damage_.empty() && (before == nullptr || !recorded.IsClosed(before->origin))) {
    archive_.RecordLoss({origin_.node, before != nullptr ? before->watermark : Instant(),
                         std::max(environment_.Now(), earliest), lochan::Join(damage_, "; ")});
  }
  // The log has the new incarnation before the lake does, so one that is behind is an old copy.
  store_.Postpone(earliest);
  store_.Start(origin_, options_.cluster.has_value());
  store_.NoteKeys(archive_.LoadKeys(std::nullopt), recorded.LastDrain());
  StreamNode joiner{.origin = origin_,
                    .address = address_,
                    .watermark = store_.standing().watermark,
                    .drained_at = LastDrainOf(origin_.node, recorded)};
  if (options_.cluster) {
    member_.emplace(store_, environment_, *options_.cluster, origin_, EarlierCopies(store_, before),
                    options_.limits.grace);
    joiner.member = member_->Introduction();
  }
  archive_.Join(joiner);
}

StreamRecords Node::LoadAndLearn() {
  StreamRecords recorded = archive_.Load();
  const StreamNode* known = recorded.FindNode(origin_.node);
  if (known == nullptr || known->origin != origin_ || known->is_fenced() ||
      (!known->may_hold_rows && may_hold_rows_)) {
    constexpr const char* kFenced =
        "The lake no longer counts on this run of the node: its lease ran out, another has its "
        "state folder, or its rows were declared lost";
    is_fenced_ = true;
    Close(kFenced);
    throw Error(ErrorKind::kInvalid, "{}{}", kFenced, member_ ? "" : ". Start it again");
  }
  if (member_) {
    const SnapshotId keys_known = store_.standing().keys_known_through;
    if (const SnapshotId last = recorded.LastDrain(); last > keys_known)
      store_.NoteKeys(archive_.LoadKeys(keys_known), last);
    member_->replicator().NoteDrained(recorded.ranges);
  }
  store_.NoteRecorded(recorded);
  if (member_) member_->Learn(recorded);
  return recorded;
}

void Node::Reconcile() {
  const std::scoped_lock lock(reporting_);
  LoadAndLearn();
  may_be_behind_ = false;
}

std::string Node::RefusalOfCluster() const {
  // Or its first rows would seem to arrive in the future. Only a wrong clock explains a longer
  // wait.
  const auto wait = opens_at_ - environment_.Now();
  if (wait > wait.zero() && wait <= MemberOptions{.lease = MemberOptions::kLongestLease}.lead()) {
    return std::format("The node is still joining, for {} s",
                       std::chrono::ceil<std::chrono::seconds>(wait).count());
  }
  return member_ ? member_->replicator().Refusal() : "";
}

std::string Node::Refusal() const {
  const std::string own = store_.status().refusal;
  return own.empty() ? RefusalOfCluster() : own;
}

Receipt Node::Submit(const Submission& submission) {
  if (const std::string refusal = RefusalOfCluster(); !refusal.empty()) throw Overloaded(refusal);
  const Receipt receipt = store_.Append(submission);
  if (member_ && receipt.sequence > 0)
    member_->replicator().NoteStored(submission.partition, receipt.sequence);
  return receipt;
}

bool Node::IsSafe(const StreamPartition& partition, const Receipt& receipt) const {
  return !member_ || receipt.sequence == 0 ||
         member_->replicator().IsSafe(partition, receipt.sequence);
}

Receipt Node::Accept(const Submission& submission) {
  const Receipt receipt = Submit(submission);
  if (IsSafe(submission.partition, receipt) ||
      member_->replicator().AwaitSafe(submission.partition, receipt.sequence,
                                      kLongestWaitForCopies))
    return receipt;
  const std::string refusal = Refusal();
  throw Error(ErrorKind::kUnknownOutcome,
              "The batch may or may not be stored, since it did not get its copies{}",
              refusal.empty() ? " in time" : ". " + refusal);
}

std::string Node::AnswerForward(const Origin& sender, std::string_view forward) {
  try {
    const Forward decoded = DecodeForward(forward);
    ByteReader::Require(decoded.origin == sender);
    return EncodeReceipts(store_.AppendCopies(decoded));
  } catch (const Overloaded& refusal) {
    return EncodeRefusal(refusal.what());
  } catch (const Error& error) {
    return EncodeRefusal(error.what());
  }
}

Manifest Node::Pin(SnapshotId snapshot, bool is_fresh) {
  std::string refusal = is_fresh && member_ ? Refusal() : "";
  Manifest manifest = store_.Pin(snapshot, is_fresh);
  manifest.refusal = std::move(refusal);
  return manifest;
}

std::vector<std::string> Node::DueDatasets() const {
  return ScheduleOf(store_, member_, options_, environment_.Now()).DueDatasets();
}

int64_t Node::Drain(const std::string& dataset, Scope scope) {
  constexpr int kAttempts = 5;
  for (int attempt = 1;; ++attempt) {
    try {
      return DrainOnce(dataset, scope);
    } catch (const Error& error) {
      // A peer was quicker, which is no failure.
      if (!member_ || error.kind() != ErrorKind::kConflict || attempt == kAttempts) throw;
    }
  }
}

int64_t Node::DrainOnce(const std::string& dataset, Scope scope) {
  if (may_be_behind_ || member_) Reconcile();
  const DrainSchedule schedule = ScheduleOf(store_, member_, options_, environment_.Now());
  const auto takes = [&](const Lane& lane) {
    if (scope == Scope::kDue) return schedule.Takes(lane);
    return scope == Scope::kAll || lane.origin.node == origin_.node;
  };
  auto [drain, records] = store_.PrepareDrain(dataset, takes, options_.drain_weight);
  if (drain.ranges.empty()) return 0;
  if (member_ && !drain.keys.text.empty()) Backdate(records, archive_.FirstArrivalsOf(dataset));
  may_be_behind_ = true;
  const SnapshotId snapshot = archive_.Commit(drain, records);
  may_be_behind_ = false;
  int64_t rows = 0;
  for (DrainedRange& range : drain.ranges) {
    range.snapshot = snapshot;
    rows += range.rows;
  }
  if (member_) member_->replicator().NoteDrained(drain.ranges);
  store_.NoteDrained(drain.ranges);
  return rows;
}

void Node::StoreReport() {
  store_.Mark();
  const StreamRecords recorded = LoadAndLearn();
  const Store::Standing standing = store_.standing();
  NodeReport report{
      {.origin = origin_,
       .address = address_,
       .may_hold_rows = may_hold_rows_,
       .watermark = standing.watermark,
       .drained_at = std::max(standing.drained_at, LastDrainOf(origin_.node, recorded))}};
  if (member_) {
    member_->Complete(report, recorded);
  } else {
    report.obsolete_ranges =
        ObsoleteRanges(recorded.ranges, standing.oldest_held, standing.horizon);
    report.oldest_key = standing.oldest_key;
  }
  archive_.Store(report);
  if (member_) member_->NoteReported(report);
}

void Node::Report() {
  const std::scoped_lock lock(reporting_);
  StoreReport();
}

void Node::Leave() {
  store_.Close("The server is stopping");
  const auto datasets = [&] {
    std::set<std::string> names;
    for (const auto& [lane, backlog] : store_.LaneBacklogs()) names.insert(lane.partition.dataset);
    return names;
  };
  std::exception_ptr failure;
  for (const std::string& dataset : datasets()) {
    try {
      while (datasets().contains(dataset)) Drain(dataset, Scope::kAll);
    } catch (const Error&) {
      failure = std::current_exception();
      if (may_be_behind_) Reconcile();  // If this fails too, the others would fare no better.
    }
  }
  if (failure) std::rethrow_exception(failure);
  // After this no recovery can find a batch that we do not know of.
  store_.Seal();
  {
    const std::scoped_lock lock(reporting_);
    may_hold_rows_ = false;
    StoreReport();
  }
  store_.Tidy(/*is_patient=*/false);
}

void Node::Close(const std::string& reason) {
  if (member_) member_->replicator().Close();
  store_.Close(reason);
}

}  // namespace lochan::stream
