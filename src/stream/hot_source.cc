#include "stream/hot_source.h"

#include "stream/records.h"

namespace lochan::stream {
namespace {

constexpr uint8_t kHotVersion = 1;

enum class HotCall : uint8_t { kPin = 1, kRead = 2, kRelease = 3, kPinWithListings = 4 };
enum class HotStatus : uint8_t { kDone = 0, kTooOld = 1, kFailed = 2 };

template <typename T>
std::string StartMessage(T kind) {
  std::string bytes;
  Put(bytes, kHotVersion);
  Put(bytes, kind);
  return bytes;
}

ByteReader OpenMessage(std::string_view bytes) {
  ByteReader reader(bytes);
  if (reader.Get<uint8_t>() == kHotVersion) return reader;
  throw Error(ErrorKind::kUnsupported,
              "The server and the extension speak different versions. Upgrade the older");
}

ByteReader OpenReply(std::string_view bytes) {
  ByteReader reader = OpenMessage(bytes);
  const auto status = reader.Get<HotStatus>();
  if (status == HotStatus::kDone) return reader;
  throw Error(status == HotStatus::kTooOld ? ErrorKind::kConflict : ErrorKind::kUnavailable, "{}",
              reader.rest());
}

void PutPiece(std::string& out, const Piece& piece) {
  PutLane(out, piece.lane);
  for (int64_t number : {piece.first, piece.last, piece.rows}) Put(out, number);
  Put(out, piece.times);
  Put(out, piece.first_arrival);
  Put(out, piece.last_arrival);
}

Piece GetPiece(ByteReader& reader) {
  return {GetLane(reader),     reader.Get<int64_t>(), reader.Get<int64_t>(), reader.Get<int64_t>(),
          reader.Get<Times>(), reader.Get<Instant>(), reader.Get<Instant>()};
}

void PutListing(std::string& out, const Listing& listing) {
  PutLane(out, listing.lane);
  Put(out, listing.batches.size());
  for (const BatchSummary& batch : listing.batches) {
    Put(out, batch.sequence);
    Put(out, batch.arrival);
    for (int64_t number : {batch.rows, batch.bytes, batch.weight}) Put(out, number);
    Put(out, batch.times);
    PutIfAny(out, batch.key);
    Put(out, batch.is_repeat);
  }
}

Listing GetListing(ByteReader& reader) {
  Listing listing{GetLane(reader)};
  for (auto left = reader.Get<uint64_t>(); left > 0; --left) {
    listing.batches.push_back({reader.Get<int64_t>(), reader.Get<Instant>(), reader.Get<int64_t>(),
                               reader.Get<int64_t>(), reader.Get<int64_t>(), reader.Get<Times>(),
                               reader.GetIfAny<BatchKey>(), reader.Get<uint8_t>() != 0});
  }
  return listing;
}

void PutManifest(std::string& out, const Manifest& manifest, bool with_listings) {
  PutOrigin(out, manifest.origin);
  Put(out, manifest.pin);
  Put(out, manifest.watermark);
  Put(out, manifest.pieces.size());
  for (const Piece& piece : manifest.pieces) PutPiece(out, piece);
  if (!with_listings) return;
  PutIfAny(out, manifest.keys_known_through);
  PutText(out, manifest.refusal);
  for (const Listing& listing : manifest.listings) PutListing(out, listing);
}

std::string CarryOut(HotSource& source, ByteReader request, const std::function<bool()>& has_gone) {
  std::string reply = StartMessage(HotStatus::kDone);
  const auto call = request.Get<HotCall>();
  if (call == HotCall::kPin || call == HotCall::kPinWithListings) {
    const auto snapshot = request.Get<SnapshotId>();
    const Manifest manifest = source.Pin(snapshot, request.Get<uint8_t>() != 0);
    // Such a reader would count each copy.
    const bool is_outdated = call == HotCall::kPin && manifest.keys_known_through;
    if (is_outdated || has_gone()) source.Release(manifest.pin);
    if (is_outdated)
      throw Error(ErrorKind::kUnsupported, "It is in a cluster. Upgrade the extension");
    PutManifest(reply, manifest, call == HotCall::kPinWithListings);
    return reply;
  }
  const auto pin = request.Get<uint64_t>();
  if (call == HotCall::kRead) {
    for (const std::string& record : source.Read(pin, GetPiece(request))) PutText(reply, record);
  } else {
    ByteReader::Require(call == HotCall::kRelease);
    source.Release(pin);
  }
  return reply;
}

}  // namespace

std::string AnswerHotRequest(HotSource& source, std::string_view request,
                             const std::function<bool()>& has_gone) {
  try {
    return CarryOut(source, OpenMessage(request), has_gone);
  } catch (const Error& error) {
    const bool is_too_old = error.kind() == ErrorKind::kConflict;
    return StartMessage(is_too_old ? HotStatus::kTooOld : HotStatus::kFailed) + error.what();
  }
}

Manifest RemoteSource::Pin(SnapshotId snapshot, bool is_fresh) {
  std::string request = StartMessage(is_member_ ? HotCall::kPinWithListings : HotCall::kPin);
  Put(request, snapshot);
  Put(request, is_fresh);
  const std::string reply = Exchange(request);
  ByteReader reader = OpenReply(reply);
  Manifest manifest{GetOrigin(reader), reader.Get<uint64_t>(), reader.Get<Instant>(), {}};
  for (auto left = reader.Get<uint64_t>(); left > 0; --left)
    manifest.pieces.push_back(GetPiece(reader));
  if (!is_member_) return manifest;
  manifest.keys_known_through = reader.GetIfAny<SnapshotId>();
  manifest.refusal = reader.Text();
  while (!reader.rest().empty()) manifest.listings.push_back(GetListing(reader));
  return manifest;
}

std::vector<std::string> RemoteSource::Read(uint64_t pin, const Piece& piece) {
  std::string request = StartMessage(HotCall::kRead);
  Put(request, pin);
  PutPiece(request, piece);
  const std::string reply = Exchange(request);
  ByteReader reader = OpenReply(reply);
  std::vector<std::string> records;
  for (int64_t sequence = piece.first; sequence <= piece.last; ++sequence)
    records.emplace_back(reader.Text());
  return records;
}

void RemoteSource::Release(uint64_t pin) {
  std::string request = StartMessage(HotCall::kRelease);
  Put(request, pin);
  OpenReply(Exchange(request));
}

}  // namespace lochan::stream
