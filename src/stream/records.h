#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "core/streams.h"
#include "stream/bytes.h"

// What the log's records say. Each has a time, and but for copies, no later one has an earlier.
namespace lochan::stream {

// Without an idempotency key, the content stands for one.
BatchKey KeyOf(const StreamPartition& partition, std::optional<std::string_view> idempotency_key,
               std::string_view batch);

// The first of each segment.
struct StartRecord {
  Origin origin;
  Instant time;
};

// It only says that no batch will ever arrive before this time.
struct MarkRecord {
  Instant time;
};

struct BatchRecord {
  Lane lane;
  int64_t sequence = 0;
  Instant time;  // Its arrival.
  std::optional<BatchKey> key;
  std::string_view batch;
  bool is_copy = false;  // It arrived at another node.
};

using Record = std::variant<StartRecord, MarkRecord, BatchRecord>;

std::string EncodeRecord(const Record& record);
// These throw kCorrupt. The result points into `bytes`.
Record DecodeRecord(std::string_view bytes);
BatchRecord DecodeBatchRecord(std::string_view bytes);

void PutOrigin(std::string& out, const Origin& origin);
void PutPartition(std::string& out, const StreamPartition& partition);
void PutLane(std::string& out, const Lane& lane);
Origin GetOrigin(ByteReader& reader);
StreamPartition GetPartition(ByteReader& reader);
Lane GetLane(ByteReader& reader);

}  // namespace lochan::stream
