#include "formats/avro/container.h"

#include <zlib.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "formats/codecs.h"
#include "formats/digest.h"

namespace lochan::formats::avro {
namespace {

constexpr std::string_view kMagic = "Obj\x01";
constexpr int64_t kMarkerBytes = 16;
constexpr const char* kSchemaKey = "avro.schema";
constexpr const char* kCodecKey = "avro.codec";

std::string UnpackSnappy(std::string_view block, size_t most_bytes) {
  const size_t end = block.size() - std::min(block.size(), sizeof(uint32_t));
  std::string plain = Decompress(Codec::kSnappy, block.substr(0, end), most_bytes);
  uint32_t stated = 0;
  for (const char byte : block.substr(end)) stated = (stated << 8U) | static_cast<uint8_t>(byte);
  if (stated != crc32_z(0, reinterpret_cast<const Bytef*>(plain.data()), plain.size()))
    throw Error(ErrorKind::kInvalid, "a block fails its checksum");
  return plain;
}

}  // namespace

ContainerReader::ContainerReader(std::string_view bytes, const Limits& limits)
    : limits_(limits), file_(bytes) {
  constexpr size_t kBytesForKey = 128;
  if (!bytes.starts_with(kMagic)) throw Error(ErrorKind::kInvalid, "it is not an Avro file");
  file_.Take(kMagic.size());
  size_t header_bytes = 0;
  file_.Items([&] {
    const std::string_view key = file_.RawBytes();
    const std::string_view value = file_.RawBytes();
    header_bytes += kBytesForKey + key.size() + value.size();
    if (header_bytes > limits.header_bytes)
      throw Error(ErrorKind::kInvalid, "its header has over {} bytes", limits.header_bytes);
    header_[std::string(key)] = value;
  });
  marker_ = file_.Take(kMarkerBytes);
}

std::string ContainerReader::Unpack(std::string_view block, size_t most_bytes) {
  const std::string& codec = header_[kCodecKey];
  if (codec == "deflate") return Decompress(Codec::kDeflate, block, most_bytes);
  if (codec == "zstandard") return Decompress(Codec::kZstd, block, most_bytes);
  if (codec == "snappy") return UnpackSnappy(block, most_bytes);
  if (!codec.empty() && codec != "null") {
    throw Error(ErrorKind::kUnsupported, "it is compressed with \"{}\", which Lochan does not read",
                Excerpt(codec, 40));
  }
  if (block.size() > most_bytes)
    throw Error(ErrorKind::kInvalid, "it has a block of over {} bytes", most_bytes);
  return std::string(block);
}

void ContainerReader::ForEachRecord(const std::function<void(Decoder&, const Node&)>& take) {
  const WriterSchema schema(header_[kSchemaKey]);
  int64_t records_left = limits_.records;
  size_t bytes_left = limits_.file_bytes;
  while (!file_.is_done()) {
    const int64_t count = file_.RawLong();
    if (count < 0 || count > records_left)
      throw Error(ErrorKind::kInvalid, "it claims over {} records", limits_.records);
    const std::string_view packed = file_.RawBytes();
    if (file_.Take(kMarkerBytes) != marker_)
      throw Error(ErrorKind::kInvalid, "a block does not end with the file's marker");
    const std::string plain = Unpack(packed, std::min(limits_.block_bytes, bytes_left));
    records_left -= count;
    bytes_left -= plain.size();
    Decoder block(plain);
    for (int64_t record = 0; record < count; ++record) take(block, schema.root());
    if (!block.is_done()) throw Error(ErrorKind::kInvalid, "a block has more than its records");
  }
}

void Encoder::Long(int64_t number) {
  uint64_t folded = (static_cast<uint64_t>(number) << 1U) ^ (number < 0 ? UINT64_MAX : 0);
  for (; folded >= 0x80; folded >>= 7U) bytes_ += static_cast<char>(folded | 0x80U);
  bytes_ += static_cast<char>(folded);
}

void Encoder::Bytes(std::string_view bytes) {
  Long(std::ssize(bytes));
  Raw(bytes);
}

bool Encoder::Present(bool is_present) {
  Long(is_present ? 1 : 0);
  return is_present;
}

std::string WriteContainer(std::string_view schema, Header header, int64_t count,
                           const Encoder& records) {
  header[kSchemaKey] = schema;
  header[kCodecKey] = "deflate";
  Encoder file;
  file.Raw(kMagic);
  file.Long(std::ssize(header));
  for (const auto& [key, value] : header) {
    file.Bytes(key);
    file.Bytes(value);
  }
  file.Long(0);
  const std::string packed = Deflate(records.bytes());
  const std::string marker = Digest().Add(packed).Bytes();
  file.Raw(marker);
  if (count > 0) {
    file.Long(count);
    file.Bytes(packed);
    file.Raw(marker);
  }
  return file.bytes();
}

}  // namespace lochan::formats::avro
