#include "engine/streams/hot_view.h"

#include "catalog/own/streams.h"
#include "core/datasets.h"
#include "core/text.h"
#include "duckdb/main/settings.hpp"
#include "engine/access/caller.h"
#include "engine/errors.h"
#include "engine/settings.h"

namespace lochan::engine {
namespace {

bool AreSameRuns(const StreamRecords& one, const StreamRecords& other) {
  const auto run = [](const StreamNode& node) {
    return std::tie(node.origin, node.may_hold_rows, node.member.standing);
  };
  return std::ranges::equal(one.nodes, other.nodes, {}, run, run);
}

std::string TenantsOf(const StreamRecords& records, const StreamNode& node,
                      const std::string& dataset) {
  constexpr size_t kMostNamed = 5;
  std::set<std::string> tenants;
  for (const DrainedRange& range : records.ranges) {
    if (range.lane.origin.node == node.origin.node && range.lane.partition.dataset == dataset)
      tenants.insert(Quote(range.lane.partition.tenant, '\''));
  }
  if (tenants.empty()) return "any tenant";
  std::vector<std::string> named(tenants.begin(), tenants.end());
  named.resize(std::min(named.size(), kMostNamed));
  return std::format("tenant {} or any other", Join(named, ", "));
}

}  // namespace

HotView::HotView(ClientContext& context, Lake& lake, SnapshotId snapshot, bool is_fresh)
    : context_(context) {
  Canvass::Terms terms{.snapshot = snapshot,
                       .is_fresh = is_fresh,
                       .may_use_network = Settings::Get<EnableExternalAccessSetting>(context),
                       .patience = PatienceOf(context)};
  // A node that does not answer may have just stopped, or started again elsewhere.
  for (int tries = 2; tries > 0 && !(canvass_ && reading().HasHeardEnough()); --tries) {
    std::optional<Session> session(std::in_place, lake.pool(), Session::Mode::kRead,
                                   terms.patience);
    // Before the nodes are asked: they prune only ranges that they would then call too old.
    StreamRecords records = LoadStreamRecords(*session, lake.stream_ranges());
    if (canvass_ && AreSameRuns(records, reading().records())) break;
    terms.catalog_identity = LoadCatalogIdentity(*session);
    session.reset();
    canvass_.emplace(lake, std::move(records), terms);
  }
  canvass_->Gather(lake);
}

std::vector<HotView::Gap> HotView::GapsOf(const std::string& dataset) const {
  std::vector<Gap> gaps;
  for (const auto& [node, since, is_stale] : reading().GapsOf(dataset)) {
    const auto caller = CallerOf(context_);
    const bool names_tenants = !caller || caller->roles.CoverLake(Right::kRead);
    const std::string rows =
        std::format("Rows of {} for {} that arrived at node {}{} may be missing", dataset,
                    names_tenants ? TenantsOf(reading().records(), *node, dataset) : "any tenant",
                    node->origin.node, since == Instant() ? "" : " since " + FormatInstant(since));
    if (is_stale) {
      gaps.push_back({since, ErrorKind::kConflict,
                      rows + ": they were drained after this transaction began", "Run it again"});
      continue;
    }
    gaps.insert(std::ranges::find(gaps, ErrorKind::kConflict, &Gap::kind),
                {since, ErrorKind::kUnavailable,
                 std::format("{}: it gave no answer at {} ({})", rows, node->address,
                             reading().FailureOf(*node)->what()),
                 "Start its server; or SET lochan_stream_reads = 'available' to do without them; "
                 "or, if its state folder is gone, call lochan_declare_loss"});
  }
  return gaps;
}

std::vector<std::string> ReadHotPiece(const stream::HeldPiece& piece) {
  try {
    return piece.Read();
  } catch (const Error& error) {
    Fail(error.kind(), "The newest rows of {} that arrived at node {} could not be read: {}",
         piece.lane.partition.dataset, piece.lane.origin.node, error.what());
  }
}

void CheckNoHotRowsAreStranded(ClientContext& context, Lake& lake, SnapshotId snapshot,
                               const Definitions& before, const Definitions& after) {
  if (&before == &after || StreamReadsOf(context) == StreamReads::kDrained) return;
  const std::vector<std::string> datasets = DatasetsThatLoseNames(before, after);
  if (datasets.empty()) return;
  // Not the transaction's own view, since rows may have come after that.
  const HotView view(context, lake, snapshot, /*is_fresh=*/false);
  for (const std::string& dataset : datasets) {
    if (view.reading().PiecesOf(dataset).empty() && view.GapsOf(dataset).empty()) continue;
    throw Error(ErrorKind::kConflict,
                "{} may have rows that a stream has not yet drained, and that go by its present "
                "names. Pause the senders until the next drain; or SET lochan_stream_reads = "
                "'drained', and those rows will make the table or the column again",
                dataset);
  }
}

}  // namespace lochan::engine
