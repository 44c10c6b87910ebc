#pragma once

#include <compare>
#include <cstdint>

namespace lochan {

// A transaction numbers what it makes from here up. The real ids are given out in its commit.
inline constexpr int64_t kFirstProvisionalId = 1'000'000'000'000'000'000;

template <typename Tag>
struct Id {
  int64_t value = 0;

  constexpr Id Next() const { return {value + 1}; }
  constexpr bool IsProvisional() const { return value >= kFirstProvisionalId; }
  constexpr auto operator<=>(const Id&) const = default;
};

using SnapshotId = Id<struct SnapshotTag>;
using SchemaVersion = Id<struct SchemaVersionTag>;
// Schemas, tables, views and macros draw their ids from one counter.
using ObjectId = Id<struct ObjectTag>;
// Data files and delete files draw theirs from another.
using FileId = Id<struct FileTag>;
// A column or nested field of one table. It is also the Parquet field id.
using FieldId = Id<struct FieldTag>;

// Fields that the format reserves.
inline constexpr FieldId kRowIdField{2147483540};
inline constexpr FieldId kSnapshotIdField{2147483539};
inline constexpr FieldId kDeletePathField{2147483546};
inline constexpr FieldId kDeletePositionField{2147483545};

}  // namespace lochan
