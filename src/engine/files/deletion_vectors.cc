#include "engine/files/deletion_vectors.h"

#include <zlib.h>

#include <roaring/roaring64.h>
#include <roaring/roaring64map.hh>

#include "engine/errors.h"
#include "engine/files/checksum.h"

namespace lochan::engine {
namespace {

constexpr std::string_view kVectorMagic = "\xD1\xD3\x39\x64";
constexpr std::string_view kPuffinMagic = "PFA1";
constexpr size_t kWordBytes = 4;

std::string BigEndianWord(uint64_t number) {
  std::string bytes;
  for (unsigned shift : {24U, 16U, 8U, 0U}) bytes += static_cast<char>(number >> shift);
  return bytes;
}

std::string ChecksumOf(std::string_view bytes) {
  return BigEndianWord(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace

void VectorDecoder::FailAsDamaged(std::string_view why) const {
  Fail(ErrorKind::kCorrupt, "{} is damaged: {}. Restore it from a backup", name_, why);
}

std::string_view VectorDecoder::Unframe(std::string_view bytes) const {
  size_t length = 0;
  for (char byte : bytes.substr(0, kWordBytes)) length = length << 8U | static_cast<uint8_t>(byte);
  if (bytes.size() < length + kFrameBytes) FailAsDamaged("it was cut short");
  const std::string_view body = bytes.substr(kWordBytes, length);
  if (!body.starts_with(kVectorMagic)) FailAsDamaged("it does not begin as one");
  if (bytes.substr(kWordBytes + length, kWordBytes) != ChecksumOf(body))
    FailAsDamaged("its checksum is wrong");
  return body;
}

std::vector<int64_t> VectorDecoder::Positions(std::string_view body, int64_t count) const {
  if (!body.starts_with(kVectorMagic)) FailAsDamaged("it does not begin as one");
  const std::string_view stored = body.substr(kVectorMagic.size());
  using namespace roaring::api;  // NOLINT(google-build-using-namespace): its C functions.
  const std::unique_ptr<roaring64_bitmap_t, decltype(&roaring64_bitmap_free)> bitmap(
      roaring64_bitmap_portable_deserialize_safe(stored.data(), stored.size()),
      roaring64_bitmap_free);
  if (!bitmap || !roaring64_bitmap_internal_validate(bitmap.get(), nullptr))
    FailAsDamaged("its bitmap cannot be read");
  const uint64_t found = roaring64_bitmap_get_cardinality(bitmap.get());
  if (std::cmp_not_equal(found, count))
    FailAsDamaged(std::format("it has {} rows, and should have {}", found, count));
  std::vector<int64_t> positions(found);
  roaring64_bitmap_to_uint64_array(bitmap.get(), reinterpret_cast<uint64_t*>(positions.data()));
  return positions;
}

std::vector<Deletion> ReadDeletionVector(ClientContext& context, const Table& table,
                                         const DeleteFile& file) {
  const std::string path = file.path.Under(table.folder);
  const VectorDecoder decoder(std::format("The lake's deletion vector \"{}\"", path));
  const auto handle = FileSystem::GetFileSystem(context).OpenFile(
      path, FileFlags::FILE_FLAGS_READ | FileFlags::FILE_FLAGS_NULL_IF_NOT_EXISTS);
  if (!handle) decoder.FailAsDamaged("it is missing");
  std::string whole(handle->GetFileSize(), '\0');
  handle->Read(whole.data(), whole.size(), 0);
  const bool is_wrapped = whole.starts_with(kPuffinMagic);
  const auto bytes = std::string_view(whole).substr(is_wrapped ? kPuffinMagic.size() : 0);
  const std::string_view body = decoder.Unframe(bytes);
  // The catalog has no place to say which of several blobs is meant, so the footer must come next.
  const std::string_view rest = bytes.substr(body.size() + VectorDecoder::kFrameBytes);
  if (is_wrapped ? !rest.starts_with(kPuffinMagic) : !rest.empty())
    decoder.FailAsDamaged("it holds more than one vector");
  const std::vector<int64_t> positions = decoder.Positions(body, file.record_count);
  std::vector<Deletion> deletions;
  deletions.reserve(positions.size());
  for (const int64_t position : positions)
    deletions.push_back({position, file.begin_snapshot.value_or(SnapshotId{})});
  return deletions;
}

DeleteFile WriteDeletionVector(const Destination& destination,
                               std::span<const Deletion> deletions) {
  roaring::Roaring64Map bitmap;
  for (const Deletion& deletion : deletions) bitmap.add(static_cast<uint64_t>(deletion.position));
  bitmap.runOptimize();
  std::string body(kVectorMagic);
  body.resize(kVectorMagic.size() + bitmap.getSizeInBytes());
  bitmap.write(&body[kVectorMagic.size()]);
  std::string blob = BigEndianWord(body.size()) + body + ChecksumOf(body);

  DeleteFile file;
  file.path = {std::format("ducklake-{}-delete.puffin", NewUuid(destination.files.environment()))};
  file.format = kDeletionVectorFormat;
  file.record_count = std::ssize(deletions);
  file.size_bytes = std::ssize(blob);
  file.footer_bytes = 0;
  file.checksum = ChecksumOfBytes(blob);
  FileSystem& files = FileSystem::GetFileSystem(destination.context);
  const std::string path = file.path.Under(destination.folder);
  destination.files.Create(files, path, [&] {
    const auto handle =
        files.OpenFile(path, FileFlags::FILE_FLAGS_WRITE | FileFlags::FILE_FLAGS_FILE_CREATE_NEW);
    handle->Write(blob.data(), blob.size());
    handle->Close();
  });
  destination.files.Sync(files, path);
  return file;
}

}  // namespace lochan::engine
