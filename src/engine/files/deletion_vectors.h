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

// The file may be a bare blob, or a whole Puffin file that has just one. Damage is kCorrupt.
std::vector<Deletion> ReadDeletionVector(ClientContext& context, const Table& table,
                                         const DeleteFile& file);

// Writes a bare blob, since the reference extension reads nothing else. It is durable on return.
DeleteFile WriteDeletionVector(const Destination& destination, std::span<const Deletion> deletions);

}  // namespace lochan::engine
