#include "core/membership.h"

#include <algorithm>

#include "core/error.h"

namespace lochan {
namespace {

using enum Membership::Standing;

[[noreturn]] void FailAsReplaced(const Origin& origin) {
  throw Error(ErrorKind::kConflict,
              "Run {} of node {} is no longer the one that the lake counts on", origin.incarnation,
              origin.node);
}

StreamNode* FindRun(std::vector<StreamNode>& nodes, const Origin& origin) {
  const auto found = std::ranges::find(nodes, origin, &StreamNode::origin);
  return found == nodes.end() ? nullptr : &*found;
}

void Fence(std::vector<StreamNode>& nodes, StreamNode& node) {
  node.member.fence = LastFence(nodes) + 1;
  node.member.standing = kFenced;
}

// Each live member has drained its own batches and those of the fenced, and has refused the fenced
// since. If these are fewer than a batch's copies, that was every batch which they held.
void RetireFenced(std::vector<StreamNode>& nodes) {
  std::vector<StreamNode*> fenced;
  int64_t last_fence = 0;
  for (StreamNode& node : nodes) {
    if (!node.is_member() || !node.may_hold_rows || node.is_live()) continue;
    fenced.push_back(&node);
    last_fence = std::max(last_fence, node.member.fence);
  }
  const auto is_behind = [&](const StreamNode& node) {
    return node.is_live() && node.member.cleared < last_fence;
  };
  const auto has_other_copy = [&](StreamNode* node) {
    return node->member.copies > std::ssize(fenced);
  };
  const auto is_given_up = [](StreamNode* node) { return node->member.standing == kGivenUp; };
  if (std::ranges::any_of(nodes, is_behind) ||
      (!std::ranges::all_of(fenced, has_other_copy) && !std::ranges::all_of(fenced, is_given_up)))
    return;
  for (StreamNode* node : fenced) {
    node->may_hold_rows = false;
    // Else its rows are still wanted, should its disk turn up.
    if (has_other_copy(node)) node->member.closed_through = node->origin.incarnation;
  }
}

// What a node says of itself does not undo what it, or another, has said before.
void KeepProgress(const Membership& before, Membership& member) {
  member.fence = before.fence;
  member.closed_through = std::max(member.closed_through, before.closed_through);
  member.reserved = std::max(member.reserved, before.reserved);
  member.horizon = std::max(member.horizon, before.horizon);
}

}  // namespace

void ApplyJoin(std::vector<StreamNode>& nodes, StreamNode joiner) {
  auto known = std::ranges::find(nodes, joiner.origin.node,
                                 [](const StreamNode& node) { return node.origin.node; });
  if (known == nodes.end()) known = nodes.insert(known, {.may_hold_rows = false});
  if (known->origin == joiner.origin) {
    if (joiner.is_member() && joiner.member.public_key != known->member.public_key)
      FailAsReplaced(joiner.origin);
    return;
  }
  if (known->origin > joiner.origin) FailAsReplaced(joiner.origin);
  if (joiner.is_member()) {
    joiner.member.reserved = ReservedUntil(nodes);
    KeepProgress(known->member, joiner.member);
    if (known->is_member() && known->may_hold_rows) joiner.member.fence = LastFence(nodes) + 1;
  } else {
    joiner.member = known->member;
    joiner.member.closed_through = joiner.member.incarnation;
  }
  *known = std::move(joiner);
}

void ApplyReport(std::vector<StreamNode>& nodes, const NodeReport& report) {
  StreamNode* known = FindRun(nodes, report.node.origin);
  if (known == nullptr || known->is_fenced() ||
      (report.node.may_hold_rows && !known->may_hold_rows))
    FailAsReplaced(report.node.origin);
  const Membership before = known->member;
  *known = report.node;
  if (!known->is_member()) {
    known->member = before;
    return;
  }
  KeepProgress(before, known->member);
  known->member.beats = before.beats + 1;
  // Its log may have lost batches of its earlier runs, and closing those would drop their copies.
  const auto may_have_copies = [&](const StreamNode& peer) {
    return &peer != known && peer.is_member() && peer.may_hold_rows &&
           peer.member.cleared < before.fence;
  };
  if (before.closed_through < known->origin.incarnation - 1 &&
      std::ranges::any_of(nodes, may_have_copies))
    known->member.closed_through = before.closed_through;
  for (const Lapse& lapse : report.lapses) {
    StreamNode* peer = FindRun(nodes, lapse.origin);
    if (peer != nullptr && peer->is_live() && peer->member.beats == lapse.beats)
      Fence(nodes, *peer);
  }
  RetireFenced(nodes);
}

void ApplyLoss(std::vector<StreamNode>& nodes, const Origin& given_up) {
  StreamNode* known = FindRun(nodes, given_up);
  if (known == nullptr) FailAsReplaced(given_up);
  if (!known->is_member() || !known->may_hold_rows) {
    known->may_hold_rows = false;
    return;
  }
  // Others may hold the last copies of rows that it shared with them, so it is retired as if dead.
  if (known->is_live()) Fence(nodes, *known);
  known->member.standing = kGivenUp;
  RetireFenced(nodes);
}

StreamLoss LossAt(const StreamNode& node, Instant now, std::string reason) {
  return {node.origin.node, node.watermark, std::max({now, node.watermark, node.member.reserved}),
          std::move(reason)};
}

int64_t LastFence(std::span<const StreamNode> nodes) {
  int64_t last = 0;
  for (const StreamNode& node : nodes) last = std::max(last, node.member.fence);
  return last;
}

// The least, so that one clock that runs ahead moves no other node's arrivals.
Instant ReservedUntil(std::span<const StreamNode> nodes) {
  Instant least = Instant::max();
  Instant most;
  for (const StreamNode& node : nodes) {
    if (node.is_member() && node.may_hold_rows) least = std::min(least, node.member.reserved);
    most = std::max(most, node.member.reserved);
  }
  return std::min(least, most);
}

Instant EarliestArrival(const StreamRecords& records, const std::string& node) {
  const auto counts = [&](const std::string& name) {
    const StreamNode* other = records.FindNode(name);
    return name == node || other == nullptr || !other->is_member();
  };
  Instant earliest = ReservedUntil(records.nodes);
  for (const StreamNode& other : records.nodes) {
    if (counts(other.origin.node)) earliest = std::max(earliest, other.watermark);
  }
  for (const DrainedRange& range : records.ranges) {
    if (counts(range.lane.origin.node)) earliest = std::max(earliest, range.watermark);
  }
  return earliest;
}

}  // namespace lochan
