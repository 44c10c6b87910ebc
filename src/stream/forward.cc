#include "stream/forward.h"

#include <xxhash.h>

namespace lochan::stream {
namespace {

constexpr uint8_t kPeerVersion = 1;

enum class PeerMessage : uint8_t { kForward = 1, kReceipts = 2, kRefusal = 3 };

std::string BeginPeerMessage(PeerMessage kind) {
  std::string bytes;
  Put(bytes, kPeerVersion);
  Put(bytes, kind);
  return bytes;
}

// TCP's own checksum lets too much through for what may become the only copy.
std::string Sealed(std::string bytes) {
  Put(bytes, XXH3_64bits(bytes.data(), bytes.size()));
  return bytes;
}

ByteReader Unsealed(std::string_view bytes) {
  ByteReader whole(bytes);
  if (ByteReader(bytes).Get<uint8_t>() != kPeerVersion)
    throw Error(ErrorKind::kUnsupported, "The nodes speak different versions. Upgrade the older");
  const std::string_view message = whole.Bytes(bytes.size() - sizeof(XXH64_hash_t));
  ByteReader::Require(whole.Get<XXH64_hash_t>() == XXH3_64bits(message.data(), message.size()));
  ByteReader reader(message);
  reader.Get<uint8_t>();
  return reader;
}

}  // namespace

std::string EncodeForward(const Forward& forward) {
  constexpr size_t kHeadBytes = 512;
  size_t size = kHeadBytes;
  for (const Parcel& parcel : forward.parcels) {
    size += kHeadBytes;
    for (std::string_view record : parcel.records) size += sizeof(uint32_t) + record.size();
  }
  std::string bytes = BeginPeerMessage(PeerMessage::kForward);
  bytes.reserve(size);
  PutOrigin(bytes, forward.origin);
  for (const Parcel& parcel : forward.parcels) {
    PutPartition(bytes, parcel.partition);
    Put(bytes, parcel.drained);
    Put(bytes, parcel.records.size());
    for (std::string_view record : parcel.records) PutText(bytes, record);
  }
  return Sealed(std::move(bytes));
}

Forward DecodeForward(std::string_view bytes) {
  ByteReader reader = Unsealed(bytes);
  ByteReader::Require(reader.Get<PeerMessage>() == PeerMessage::kForward);
  Forward forward{GetOrigin(reader)};
  while (!reader.rest().empty()) {
    Parcel& parcel =
        forward.parcels.emplace_back(Parcel{GetPartition(reader), reader.Get<int64_t>()});
    for (auto left = reader.Get<uint64_t>(); left > 0; --left)
      parcel.records.push_back(reader.Text());
  }
  return forward;
}

std::string EncodeReceipts(const std::vector<int64_t>& reached) {
  std::string bytes = BeginPeerMessage(PeerMessage::kReceipts);
  for (int64_t sequence : reached) Put(bytes, sequence);
  return Sealed(std::move(bytes));
}

std::string EncodeRefusal(std::string_view why) {
  return Sealed(BeginPeerMessage(PeerMessage::kRefusal).append(why));
}

std::vector<int64_t> DecodeReceipts(std::string_view bytes) {
  ByteReader reader = Unsealed(bytes);
  const auto kind = reader.Get<PeerMessage>();
  if (kind == PeerMessage::kRefusal) throw Error(ErrorKind::kUnavailable, "{}", reader.rest());
  ByteReader::Require(kind == PeerMessage::kReceipts);
  std::vector<int64_t> reached;
  while (!reader.rest().empty()) reached.push_back(reader.Get<int64_t>());
  return reached;
}

}  // namespace lochan::stream
