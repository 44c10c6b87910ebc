#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stream/records.h"

// What members of a cluster say to each other. docs/replication.md has the bytes.
namespace lochan::stream {

// Over HTTP a forward is a POST to this path.
inline constexpr const char* kPeerPath = "/v1/peer";

// Neighbouring batches of one of the sender's lanes.
struct Parcel {
  StreamPartition partition;
  int64_t drained = 0;  // The lake has the lane up to here, so the peer need not.
  std::vector<std::string_view> records;
};

// One without parcels asks whether the peer would take any.
struct Forward {
  Origin origin;
  std::vector<Parcel> parcels;
};

// Its decoders throw kCorrupt, or kUnsupported for a later version.
std::string EncodeForward(const Forward& forward);
// The result points into `bytes`.
Forward DecodeForward(std::string_view bytes);

// For each parcel, the sequence up to which the peer has the lane synced, or the lake has it.
std::string EncodeReceipts(const std::vector<int64_t>& reached);
std::string EncodeRefusal(std::string_view why);
// Throws kUnavailable for a refusal.
std::vector<int64_t> DecodeReceipts(std::string_view bytes);

}  // namespace lochan::stream
