#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/definitions.h"
#include "formats/iceberg/metadata.h"

namespace lochan::formats::iceberg {

inline constexpr SnapshotId kNever{INT64_MAX};

// A table's columns during some snapshots.
struct Shape {
  SnapshotId since;
  SnapshotId until;  // Exclusive.
  Columns columns;   // Shapes leaves NOT NULL only where all of them have it.

  // Shapes sets the rest.
  TableSchema served;
  std::string refusal;  // Why it cannot be served, if so.
  // Within an era, columns change only as Iceberg lets them, so a file that is right for one shape
  // is right for the later ones.
  SnapshotId era;
  // The fields whose bounds would be misread in the type that they have now.
  std::set<FieldId> without_bounds;
  int64_t layout = 0;  // A hash of the columns.
  int64_t key = 0;     // A hash of it and of the earlier shapes of its era.
};

// All of a table's shapes that a snapshot still has.
class Shapes {
 public:
  // Oldest first, and at least one. `spec` is the table's present one.
  Shapes(std::vector<Shape> shapes, const PartitionSpec& spec);

  const std::vector<Shape>& all() const { return shapes_; }
  const Shape& present() const { return shapes_.back(); }
  // Where that has been expired, the next.
  const Shape& At(SnapshotId snapshot) const;

 private:
  std::vector<Shape> shapes_;
};

}  // namespace lochan::formats::iceberg
