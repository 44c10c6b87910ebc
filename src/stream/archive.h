#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/membership.h"

namespace lochan::stream {

// The lake, as a node sees it. After any failure, a write may have taken effect or not, and may yet
// do so. Safe to call from any thread.
class Archive {
 public:
  virtual ~Archive() = default;

  virtual StreamRecords Load() = 0;
  // Those of a cluster's drains after that snapshot, or else all.
  virtual std::vector<PackedKeys> LoadKeys(std::optional<SnapshotId> after) = 0;
  // Asks the members, as Reading::FirstArrivalsOf() has it, and does without those that are silent.
  virtual std::map<BatchKey, Instant> FirstArrivalsOf(const std::string& dataset) = 0;

  // As ApplyJoin() and ApplyReport() have it.
  virtual void Join(const StreamNode& node) = 0;
  virtual void Store(const NodeReport& report) = 0;
  virtual void RecordLoss(const StreamLoss& loss) = 0;

  // Commits the rows of the batch records together with `drain`, provided that AdmitDrain() agrees.
  // If all were repeats there are none, and it goes by PlaceRepeats().
  virtual SnapshotId Commit(const Drain& drain, std::span<const std::string> records) = 0;
};

}  // namespace lochan::stream
