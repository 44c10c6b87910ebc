#include "stream/records.h"

#include <xxhash.h>

namespace lochan::stream {
namespace {

enum class RecordKind : uint8_t { kStart = 1, kMark = 2, kBatch = 3, kCopy = 4 };

// So that no sum or difference of them overflows.
template <typename T>
T GetModest(ByteReader& reader) {
  const auto number = reader.Get<int64_t>();
  ByteReader::Require(number >= 0 && number < INT64_MAX / 4);
  return std::bit_cast<T>(number);
}

}  // namespace

BatchKey KeyOf(const StreamPartition& partition, std::optional<std::string_view> idempotency_key,
               std::string_view batch) {
  const XXH128_hash_t content = XXH3_128bits(batch.data(), batch.size());
  std::string named;
  PutText(named, partition.dataset);
  PutText(named, partition.tenant);
  Put(named, idempotency_key.has_value());
  if (idempotency_key) {
    named += *idempotency_key;
  } else {
    Put(named, content);
  }
  const XXH128_hash_t identity = XXH3_128bits(named.data(), named.size());
  return {{identity.low64, identity.high64}, content.low64};
}

void PutOrigin(std::string& out, const Origin& origin) {
  PutText(out, origin.node);
  Put(out, origin.incarnation);
}

void PutPartition(std::string& out, const StreamPartition& partition) {
  PutText(out, partition.dataset);
  PutText(out, partition.tenant);
  Put(out, partition.shard);
}

void PutLane(std::string& out, const Lane& lane) {
  PutPartition(out, lane.partition);
  PutOrigin(out, lane.origin);
}

Origin GetOrigin(ByteReader& reader) {
  return {std::string(reader.Text()), GetModest<int64_t>(reader)};
}

StreamPartition GetPartition(ByteReader& reader) {
  return {std::string(reader.Text()), std::string(reader.Text()), reader.Get<int64_t>()};
}

Lane GetLane(ByteReader& reader) { return {GetPartition(reader), GetOrigin(reader)}; }

std::string EncodeRecord(const Record& record) {
  std::string bytes;
  const auto* batch = std::get_if<BatchRecord>(&record);
  const bool is_copy = batch != nullptr && batch->is_copy;
  Put(bytes, is_copy ? RecordKind::kCopy : static_cast<RecordKind>(record.index() + 1));
  Put(bytes, std::visit([](const auto& any) { return any.time; }, record));
  if (const auto* start = std::get_if<StartRecord>(&record)) PutOrigin(bytes, start->origin);
  if (batch != nullptr) {
    PutLane(bytes, batch->lane);
    Put(bytes, batch->sequence);
    PutIfAny(bytes, batch->key);
    bytes += batch->batch;
  }
  return bytes;
}

Record DecodeRecord(std::string_view bytes) {
  ByteReader reader(bytes);
  const auto kind = reader.Get<RecordKind>();
  const auto time = GetModest<Instant>(reader);
  if (kind == RecordKind::kStart) return StartRecord{GetOrigin(reader), time};
  if (kind == RecordKind::kMark) return MarkRecord{time};
  ByteReader::Require(kind == RecordKind::kBatch || kind == RecordKind::kCopy);
  BatchRecord record{GetLane(reader), GetModest<int64_t>(reader), time,
                     reader.GetIfAny<BatchKey>()};
  record.batch = reader.rest();
  record.is_copy = kind == RecordKind::kCopy;
  return record;
}

BatchRecord DecodeBatchRecord(std::string_view bytes) {
  Record record = DecodeRecord(bytes);
  ByteReader::Require(std::holds_alternative<BatchRecord>(record));
  return std::get<BatchRecord>(std::move(record));
}

}  // namespace lochan::stream
