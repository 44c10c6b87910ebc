#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/error.h"
#include "stream/hot_source.h"
#include "stream/merged_lanes.h"

namespace lochan::stream {

// A node that has listed its batches, and keeps them.
struct Holder {
  HotSource* source = nullptr;
  uint64_t pin = 0;
};

struct HeldPiece : Piece {
  std::vector<Holder> holders;

  // From the first that will give them. If none does, it throws as the last did.
  std::vector<std::string> Read() const;
};

// What one snapshot lacks, by the answers of the nodes that may hold rows: each acknowledged row
// once, or else a gap. It asks no node itself. Once gathered, it is safe to use from any thread.
class Reading {
 public:
  // The records were loaded after the snapshot was taken, and before any node is asked.
  Reading(StreamRecords records, SnapshotId snapshot);

  // Where several have a batch, it is read from the one that was heard first. If this throws, the
  // node is still unheard.
  void Hear(const StreamNode& node, HotSource& source, Manifest manifest);
  void Miss(const StreamNode& node, const Error& failure);
  // Whether those heard so far have every acknowledged batch between them.
  bool HasHeardEnough() const;
  // In place of Gather(): when the dataset's keyed batches first arrived. It counts the tries that
  // a live member holds, since no watermark passes those before one try is in the lake.
  std::map<BatchKey, Instant> FirstArrivalsOf(const std::string& dataset) const;
  // Once each is heard or missed. `load_keys` gives those of the drains after a snapshot.
  void Gather(const std::function<std::vector<PackedKeys>(SnapshotId)>& load_keys);

  // None of their rows is in the snapshot.
  const std::vector<HeldPiece>& PiecesOf(const std::string& dataset) const;

  // Rows that arrived at a node from some time on, and that neither the pieces nor the snapshot
  // is sure to have.
  struct Gap {
    const StreamNode* node = nullptr;
    Instant since;
    bool is_stale = false;  // A later snapshot would have them. Otherwise nodes are missing.
  };
  std::vector<Gap> GapsOf(const std::string& dataset) const;

  struct Watermarks {
    Instant readable;  // Of the snapshot together with the pieces.
    Instant drained;   // Of the snapshot alone.
  };
  // Empty if no node has ever joined the lake.
  std::optional<Watermarks> WatermarksOf(const std::string& dataset) const;

  const StreamRecords& records() const { return records_; }
  // Why the node gave no answer, if it was asked and gave none.
  const Error* FailureOf(const StreamNode& node) const;
  // As in Manifest. Empty too if it gave no answer.
  std::string RefusalOf(const StreamNode& node) const;
  // Whether it gave none, and too few of its peers did to stand in for it.
  bool IsLacking(const StreamNode& node) const;
  // Of the rows that arrive at a node that answered.
  std::optional<Instant> WatermarkOf(const StreamNode& node) const;

  // Of the batches that the snapshot lacks.
  struct Tally {
    // Those that arrived at the member, wherever they were found.
    int64_t rows = 0;
    int64_t bytes = 0;
    std::optional<Instant> oldest_arrival;
    int64_t short_of_copies = 0;
    int64_t copy_bytes = 0;  // What it holds of others'.
  };
  Tally TallyOf(const StreamNode& member) const;

 private:
  struct Answer {
    std::string node;
    Holder holder;
    Instant watermark;
    std::vector<Listing> listings;
    std::optional<SnapshotId> keys_known_through;
    std::string refusal;
  };

  const Answer* AnswerOf(const std::string& node) const;
  bool IsSilent(const StreamNode& node) const;
  bool IsStale(const StreamNode& node) const;
  bool IsOutnumbered(const StreamNode& node,
                     const std::function<bool(const StreamNode&)>& is_out) const;
  void TakePieces(const Lane& lane, std::span<const MergedBatch> batches);
  void Count(const Lane& lane, std::span<const MergedBatch> batches);
  std::optional<Gap> GapAt(const StreamNode& node, const std::string& dataset) const;

  StreamRecords records_;
  SnapshotId snapshot_;
  SnapshotId horizon_;  // Of the cluster's ranges.
  std::vector<Answer> answers_;
  std::map<std::string, Error> failures_;
  std::map<std::string, std::vector<HeldPiece>> pieces_;
  // Nodes and datasets with batches that a later snapshot has, and that no member listed.
  std::set<std::pair<std::string, std::string>> outrun_;
  std::map<std::string, Tally> tallies_;
};

}  // namespace lochan::stream
