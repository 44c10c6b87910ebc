#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/batch_keys.h"
#include "core/calendar.h"
#include "core/ids.h"

// What a lake knows of the nodes that stream into it. A watermark is a time of arrival: it speaks
// of every row that arrived before it.
namespace lochan {

// One run of a node. Each start draws a higher incarnation.
struct Origin {
  std::string node;
  int64_t incarnation = 0;

  auto operator<=>(const Origin&) const = default;
};

struct StreamPartition {
  std::string dataset;  // `schema.table`, in lower case.
  std::string tenant;
  int64_t shard = 0;

  auto operator<=>(const StreamPartition&) const = default;
};

// Its batches are numbered from 1, without gaps.
struct Lane {
  StreamPartition partition;
  Origin origin;

  auto operator<=>(const Lane&) const = default;
};

// Batches of a lane that a snapshot took into the lake.
struct DrainedRange {
  Lane lane;
  int64_t first = 0;
  int64_t last = 0;
  // Of the range until it is committed, and from then on of the partition so far.
  int64_t rows = 0;
  int64_t late_rows = 0;
  Instant last_arrival;
  Instant watermark;  // For all that the lane's node has had of the dataset.
  SnapshotId snapshot;
  int64_t entry = 0;  // Its place among the snapshot's ranges.
};

// What a commit records beside the rows of a drain, which are of one dataset.
struct Drain {
  Origin drainer;
  std::vector<DrainedRange> ranges;
  PackedKeys keys;
  // Set in a cluster: batches that repeat one of this snapshot were left out of the rows.
  std::optional<SnapshotId> keys_known_through;
};

// A node's part in a cluster, which stays on record after it has left.
struct Membership {
  // The numbers are stored.
  enum class Standing : uint8_t {
    kLive = 0,
    kFenced = 1,   // Its lease ran out. No peer takes its batches or its receipts.
    kGivenUp = 2,  // The same, and an operator has declared its rows lost.
  };

  int64_t incarnation = 0;  // Of its last run as a member. Zero if there was none.
  Standing standing = Standing::kLive;
  std::string zone;        // Its failure domain.
  std::string public_key;  // By which its peers know it.
  std::string key_pin;     // As in StreamPass.
  bool does_upkeep = false;
  int64_t copies = 1;  // Each undrained batch that it has acknowledged is on so many nodes.
  std::chrono::microseconds lease{};
  int64_t beats = 0;
  int64_t fence = 0;    // Fences are numbered through the cluster. That of its last.
  int64_t cleared = 0;  // It has drained what it must for the fences up to this one.
  // The lake has all that its runs up to this one acknowledged, and takes nothing more of theirs.
  int64_t closed_through = 0;
  Instant logged;      // Its log has a record of this time.
  Instant reserved;    // See ReservedUntil().
  SnapshotId horizon;  // It has removed ranges that a reader of an earlier snapshot would need.

  bool operator==(const Membership&) const = default;
};

struct StreamNode {
  Origin origin;
  std::string address;           // A URL.
  std::string catalog_identity;  // A copy of the catalog has another.
  // False only once it is known to hold no row that the lake lacks, or those were given up.
  bool may_hold_rows = true;
  // The lake has had the node's rows up to `watermark` since `drained_at`.
  Instant watermark;
  SnapshotId drained_at;
  Membership member;

  bool is_member() const { return member.incarnation == origin.incarnation; }
  bool is_fenced() const { return is_member() && member.standing != Membership::Standing::kLive; }
  bool is_live() const { return is_member() && may_hold_rows && !is_fenced(); }
  bool operator==(const StreamNode&) const = default;
};

// What lets a reader of the catalog ask one run of a node for its hot rows.
struct StreamPass {
  std::string secret;
  std::string key_pin;  // Of the node's TLS key, as curl spells it. Empty without TLS.
};

// An operator's word that rows which arrived at a node in this time may be gone.
struct StreamLoss {
  std::string node;
  Instant from;
  Instant until;
  std::string reason;
};

struct StreamRecords {
  std::vector<StreamNode> nodes;
  std::vector<DrainedRange> ranges;
  std::vector<StreamLoss> losses;

  const StreamNode* FindNode(const std::string& node) const;
  // Whatever the lake lacks of such a run was never acknowledged, and is dropped.
  bool IsClosed(const Origin& origin) const;
  SnapshotId LastDrain() const;
};

// The last batch of each lane that the snapshot has.
std::map<Lane, int64_t> CoverageAt(std::span<const DrainedRange> ranges, SnapshotId snapshot);

// Of the node's rows of the dataset that the snapshot has.
Instant DrainedWatermark(const StreamNode& node, std::span<const DrainedRange> ranges,
                         const std::string& dataset, SnapshotId snapshot);

// Throws kConflict if the drainer has been replaced, or if any batch is already in the lake, by its
// sequence or by one of `later_keys`. Otherwise it gives the drain with its partitions' totals.
Drain AdmitDrain(Drain drain, const StreamRecords& recorded,
                 std::span<const PackedKeys> later_keys);

// For an admitted drain whose batches are all repeats, and that so makes no snapshot. It joins the
// last drain's, which has their rows.
SnapshotId PlaceRepeats(Drain& drain, const StreamRecords& records);

// The node's ranges that say nothing more to a reader of `horizon` or a later snapshot, given that
// it holds no batch of an incarnation before `oldest_held`.
std::vector<DrainedRange> ObsoleteRanges(std::span<const DrainedRange> ranges,
                                         const Origin& oldest_held, SnapshotId horizon);
// The same for the ranges of all who are or were members of the cluster.
std::vector<DrainedRange> ObsoleteClusterRanges(const StreamRecords& records, SnapshotId horizon);

}  // namespace lochan
