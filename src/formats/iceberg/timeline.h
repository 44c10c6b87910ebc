#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "formats/iceberg/chunks.h"

// When a table changed, and what Iceberg's files it has in between.
namespace lochan::formats::iceberg {

// Rows that are served as one data file: one of the lake's, or some that are inlined.
struct Part {
  struct Deleted {
    SnapshotId through;
    int64_t rows = 0;
    int64_t key = 0;  // A hash of their positions.
  };

  bool Spans() const { return last_birth > begin; }

  int64_t key = 0;
  int64_t order = 0;
  int64_t rows = 0;  // Ever.
  SnapshotId begin;
  SnapshotId end = kNever;
  SnapshotId last_birth;
  // These two take a reading of files, and are empty until a served snapshot needs them. The first
  // counts the rows by the snapshot that inserted them, and only if the part spans several.
  std::map<SnapshotId, int64_t> births;
  std::vector<Deleted> deleted;
};

// Most parts of a large table need no more than their item, which is far quicker to go through.
struct Parts {
  std::span<const Item> data;  // For each, as DataItem() gives it.
  // By their places in that: those that span snapshots, or have lost rows.
  std::map<size_t, const Part*> irregular;
};
Item DataItem(const Part& part, size_t place);

// The snapshots at which the rows or the columns changed, from the first row on, and in order.
std::vector<SnapshotId> ChangePoints(const Parts& parts, const Shapes& shapes, SnapshotId through);

// Each is the last change at or before one of the lake's snapshots that is to be served.
std::set<SnapshotId> ChoosePoints(const std::vector<SnapshotId>& points, int64_t newest,
                                  const std::set<SnapshotId>& tagged);

// Those at which rows joined a part that was there before. Iceberg has no way to say that.
std::set<SnapshotId> GrowthPoints(const Parts& parts, const std::set<SnapshotId>& among);

// Those that are live, at a point for which the parts have been read.
int64_t CountRows(const Parts& parts, SnapshotId point);

// An item's owner is its part's place.
// One whose `first` is kNever holds the rows that were deleted up to `last`. The others hide the
// rows that were inserted from `first` to `last`, at the `served` snapshots before those.
std::vector<Item> DeleteItems(const Parts& parts, const std::set<SnapshotId>& served);

}  // namespace lochan::formats::iceberg
