#include "stream/start_checks.h"

#include <algorithm>

namespace lochan::stream {

void CheckLogMayRun(const Store& store, const StreamRecords& records, const StartWishes& wishes) {
  const auto refuse = [](std::string_view why) { throw Error(ErrorKind::kInvalid, "{}", why); };
  const Origin last = store.origin().value_or(Origin());
  const StreamNode* known = records.FindNode(last.node);
  const std::map<Lane, LaneBacklog> backlogs = store.LaneBacklogs();
  if (known == nullptr && !backlogs.empty() && !wishes.salvages) {
    refuse(
        "The state folder holds rows for another lake. Name that lake, or run once with --salvage "
        "to drain them into this one");
  }
  const bool is_counted_on = known != nullptr && known->may_hold_rows;
  const bool is_in_cluster = is_counted_on && known->is_member();
  if (is_counted_on && !wishes.has_damage &&
      (known->origin > last || store.standing().logged < known->member.logged)) {
    refuse(std::format(
        "The state folder is an old copy: node {} has run since. Use its present folder, or if "
        "that is gone, {}",
        last.node, is_in_cluster ? "an empty one" : "call lochan_declare_loss first"));
  }

  bool has_cluster_rows = is_in_cluster;
  bool may_have_copies_elsewhere = is_in_cluster;
  for (const auto& [lane, backlog] : backlogs) {
    const StreamNode* origin = records.FindNode(lane.origin.node);
    const bool is_copy = lane.origin.node != last.node;
    has_cluster_rows |=
        is_copy || (origin != nullptr && lane.origin.incarnation <= origin->member.incarnation);
    may_have_copies_elsewhere |= is_copy && origin != nullptr && origin->may_hold_rows;
  }
  // A drain with a hole would pass over batches that a peer still has.
  if (wishes.has_damage && may_have_copies_elsewhere) {
    refuse(
        "The cluster has other copies of this log's rows, which a salvage would spoil. Start the "
        "node on an empty folder; or, if those are gone too, declare the loss first");
  }
  if (has_cluster_rows && !wishes.is_member)
    refuse("The state folder holds rows of a cluster. Start it with --cluster");
}

}  // namespace lochan::stream
