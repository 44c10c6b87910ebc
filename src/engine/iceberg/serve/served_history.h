#pragma once

#include <map>
#include <set>
#include <vector>

#include "catalog/own/tags.h"
#include "engine/iceberg/serve/manifests.h"

namespace lochan::engine {

// The shapes that a snapshot up to `through` still has.
iceberg::Shapes LoadServedShapes(Lake& lake, const Table& table, const iceberg::PartitionSpec& spec,
                                 SnapshotId through, const Patience& patience);

// Iceberg has a snapshot for each of the lake's that changed the table, and for as long as the lake
// has that one or a later one with the same rows.
struct ServedSnapshot {
  SnapshotId point;
  SnapshotId survivor;
  iceberg::TableSnapshot snapshot;
  std::vector<WantedChunk> chunks;
  std::vector<std::string> tags;
  bool only_rewrites = false;
  // Whether its manifests say all that it did to the one before.
  bool follows = false;
};

class ServedHistory {
 public:
  // `client_ids` remembers what clients have called the lake's snapshots, so that a manifest stays
  // the same when its snapshot is no longer served.
  ServedHistory(const Sources::Request& request, const iceberg::Parts& parts,
                const SnapshotTags& tags, std::map<SnapshotId, int64_t>& client_ids);

  // Gives each snapshot its chunks, its summary and the name of its list. They last as long as
  // this.
  void Plan(const Serving& serving);

  // Oldest first.
  std::vector<ServedSnapshot>& snapshots() { return snapshots_; }

 private:
  const iceberg::Parts& parts_;
  std::vector<ServedSnapshot> snapshots_;
  std::optional<iceberg::Chunker> data_;
  std::optional<iceberg::Chunker> deletes_;
};

}  // namespace lochan::engine
