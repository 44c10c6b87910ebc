#include "stream/segment.h"

#include <xxhash.h>

#include "core/text.h"
#include "stream/bytes.h"

namespace lochan::stream {
namespace {

constexpr uint8_t kLogVersion = 2;  // The first is the same, but has no copies.
constexpr std::string_view kLogMagic = "LOCHLOG";
constexpr size_t kNameDigits = 16;

uint64_t HashOf(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

// So that neither stale bytes nor a frame inside a user's text can pass for a frame.
uint64_t SeedOf(int64_t segment, int64_t offset) {
  return (static_cast<uint64_t>(segment) << 40U) + static_cast<uint64_t>(offset);
}

uint32_t CheckOfLength(uint32_t length, uint64_t seed) {
  return static_cast<uint32_t>(XXH3_64bits_withSeed(&length, sizeof(length), seed));
}

}  // namespace

std::string SegmentName(int64_t number) { return std::format("{:0{}}.log", number, kNameDigits); }

std::optional<int64_t> SegmentNumber(std::string_view name) {
  const auto number = ParseInteger(name.substr(0, kNameDigits));
  return number > 0 && SegmentName(*number) == name ? number : std::nullopt;
}

std::string EncodeHeader(const SegmentHeader& header) {
  std::string bytes;
  Put(bytes, kLogVersion);
  bytes += kLogMagic;
  for (int64_t number :
       {header.number, header.synced_bytes, header.first_kept, int64_t{header.has_successor}})
    Put(bytes, number);
  Put(bytes, HashOf(bytes, 0));
  return bytes;
}

std::optional<SegmentHeader> DecodeHeader(std::string_view bytes) {
  if (std::ssize(bytes) < SegmentHeader::kBytes) return std::nullopt;
  ByteReader reader(bytes);
  const auto version = reader.Get<uint8_t>();
  if (reader.Bytes(kLogMagic.size()) != kLogMagic) return std::nullopt;
  const SegmentHeader header{reader.Get<int64_t>(), reader.Get<int64_t>(), reader.Get<int64_t>(),
                             reader.Get<int64_t>() != 0};
  if (reader.Get<uint64_t>() != HashOf(bytes.substr(0, SegmentHeader::kBytes - 8), 0))
    return std::nullopt;
  if (version >= 1 && version <= kLogVersion) return header;
  throw Error(ErrorKind::kUnsupported,
              "The log is of version {}, and this Lochan knows {}. Use the one that wrote it",
              version, kLogVersion);
}

void AppendFrame(std::string_view record, int64_t segment, int64_t offset, std::string& out) {
  Check(record.size() <= UINT32_MAX);
  const uint64_t seed = SeedOf(segment, offset);
  const auto length = static_cast<uint32_t>(record.size());
  Put(out, length);
  Put(out, CheckOfLength(length, seed));
  Put(out, HashOf(record, seed));
  out += record;
}

std::optional<std::string_view> DecodeFrame(std::string_view bytes, int64_t segment,
                                            int64_t offset) {
  if (std::ssize(bytes) < kFrameOverhead) return std::nullopt;
  const uint64_t seed = SeedOf(segment, offset);
  ByteReader reader(bytes);
  const auto length = reader.Get<uint32_t>();
  if (reader.Get<uint32_t>() != CheckOfLength(length, seed)) return std::nullopt;
  const auto checksum = reader.Get<uint64_t>();
  if (length > reader.rest().size()) return std::nullopt;
  const std::string_view record = reader.Bytes(length);
  return checksum == HashOf(record, seed) ? std::optional(record) : std::nullopt;
}

}  // namespace lochan::stream
