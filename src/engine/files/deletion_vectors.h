#pragma once

#include <span>
#include <vector>

#include "core/contents.h"
#include "engine/files/parquet_output.h"

// Delete files that hold a `deletion-vector-v1` blob of Iceberg's Puffin format:
//
//   blob = length:u32 magic:D1D33964 bitmap crc32:u32
//
// The two numbers are big-endian and cover the magic and the bitmap, which is a portable 64-bit
// Roaring bitmap of row positions. A vector does not date its rows.
namespace lochan::engine {

inline constexpr const char* kDeletionVectorFormat = "puffin";

// The parts of a blob, which Delta's vectors have too. Damage is kCorrupt.
class VectorDecoder {
 public:
  static constexpr int64_t kFrameBytes = 8;

  // `name` starts each message.
  explicit VectorDecoder(std::string name) : name_(std::move(name)) {}

  // The magic and the bitmap of the blob that the bytes start with.
  std::string_view Unframe(std::string_view bytes) const;
  // In order. There must be `count` of them.
  std::vector<int64_t> Positions(std::string_view body, int64_t count) const;
  [[noreturn]] void FailAsDamaged(std::string_view why) const;

 private:
  std::string name_;
};

// The file may be a bare blob, or a whole Puffin file that has just one. Damage is kCorrupt.
std::vector<Deletion> ReadDeletionVector(ClientContext& context, const Table& table,
                                         const DeleteFile& file);

// Writes a bare blob, since the reference extension reads nothing else. It is durable on return.
DeleteFile WriteDeletionVector(const Destination& destination, std::span<const Deletion> deletions);

}  // namespace lochan::engine
