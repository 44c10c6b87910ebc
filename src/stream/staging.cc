#include "stream/staging.h"

#include "stream/refusals.h"

namespace lochan::stream {
namespace {

// Once in the log, a record that is not sound would stop every recovery.
std::vector<BatchRecord> CopiesIn(const Parcel& parcel, const Origin& origin) {
  std::vector<BatchRecord> copies;
  for (std::string_view bytes : parcel.records) {
    BatchRecord& copy = copies.emplace_back(DecodeBatchRecord(bytes));
    ByteReader::Require(copy.lane == Lane{parcel.partition, origin});
    ParseBatch(copy.batch);
    copy.is_copy = true;
  }
  return copies;
}

}  // namespace

int64_t& Staging::LastSequence(const Lane& lane) {
  return sequences_.try_emplace(lane, basis_.holdings.LastSequence(lane)).first->second;
}

Staging::Outcome Staging::Add(const Submission& submission) {
  const Instant arrival = NextTime(basis_.environment, time_);
  bool is_duplicate = false;
  if (const auto& key = submission.key) {
    const auto stored = basis_.keys.Find(*key, arrival);
    const auto content = stored ? stored : new_keys_.Find(*key, arrival);
    if (content && content != key->content)
      throw Error(ErrorKind::kInvalid, "The idempotency key was used for other rows");
    is_duplicate = content.has_value();
    // In a cluster the first try may lack its copies, so it will do only once it is in the lake.
    if (basis_.drained_keys ? basis_.drained_keys->IsRepeated({*key, arrival}) : is_duplicate)
      return {{.is_duplicate = true}, content && !stored};
  }
  if (!basis_.has_room) throw Overloaded(kLogIsFull);
  const Batch batch = ParseBatch(submission.batch);
  const Lane lane{submission.partition, basis_.origin};
  int64_t& sequence = LastSequence(lane);
  if (sequence == 0 && basis_.holdings.own_lane_count() + new_lanes_++ >= basis_.most_lanes) {
    throw Overloaded(std::format(
        "The server has had {} pairs of dataset and tenant, its limit. Raise limits.partitions",
        basis_.most_lanes));
  }
  if (submission.key) new_keys_.Add(*submission.key, arrival);
  records_.emplace_back(
      BatchRecord{lane, ++sequence, time_ = arrival, submission.key, submission.batch});
  if (is_duplicate) return {{.is_duplicate = true, .sequence = sequence}, true};
  return {{false, batch.rows, TimesOf(batch, arrival).late_rows, sequence}, true};
}

std::vector<int64_t> Staging::Add(const Forward& forward) {
  if (!basis_.peers.contains(forward.origin))
    throw Overloaded("It does not count this run among the cluster's live members");
  if (!basis_.has_room) throw Overloaded("Its log or its disk is full");
  std::vector<std::vector<BatchRecord>> parcels;
  parcels.reserve(forward.parcels.size());
  for (const Parcel& parcel : forward.parcels) parcels.push_back(CopiesIn(parcel, forward.origin));
  std::vector<int64_t> reached;
  for (size_t i = 0; const Parcel& parcel : forward.parcels) {
    int64_t& last = LastSequence({parcel.partition, forward.origin});
    for (BatchRecord& copy : parcels[i++]) {
      if (copy.sequence - 1 != std::max(last, parcel.drained)) continue;
      last = copy.sequence;
      records_.emplace_back(std::move(copy));
    }
    reached.push_back(std::max(last, parcel.drained));
  }
  return reached;
}

void Staging::AddMark() {
  if (time_ == basis_.time)
    records_.emplace_back(MarkRecord{time_ = NextTime(basis_.environment, time_)});
}

}  // namespace lochan::stream
