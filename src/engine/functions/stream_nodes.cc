#include "engine/functions/stream_nodes.h"

#include "catalog/own/streams.h"
#include "engine/attach/request.h"
#include "engine/errors.h"
#include "engine/settings.h"
#include "engine/types/logical_type.h"
#include "stream/member.h"

namespace lochan::engine {
namespace {

Value ProblemOf(const stream::Reading& reading, const StreamNode& node) {
  const Error* failure = reading.FailureOf(node);
  const std::string problem = failure != nullptr ? failure->what() : reading.RefusalOf(node);
  return problem.empty() ? Value() : Value(problem);
}

const char* PlainStateOf(const stream::Reading& reading, const StreamNode& node) {
  if (!node.may_hold_rows) return "stopped";
  return reading.FailureOf(node) != nullptr ? "missing" : "running";
}

const char* StateInCluster(const stream::Reading& reading, const StreamNode& node) {
  if (!node.is_fenced()) return PlainStateOf(reading, node);
  if (node.member.standing == Membership::Standing::kGivenUp) return "declared lost";
  return node.may_hold_rows ? "fenced" : "taken over";
}

void ListStreamNodes(Call& call) {
  const stream::Reading& reading = PresentHotView(call).reading();
  for (const StreamNode& node : reading.records().nodes) {
    call.Emit({node.origin.node, node.origin.incarnation, node.address, PlainStateOf(reading, node),
               TimeOrNull(node.watermark), ProblemOf(reading, node)});
  }
}

void ListCluster(Call& call) {
  const stream::Reading& reading = PresentHotView(call).reading();
  const Instant now = call.lake().environment().Now();
  for (const StreamNode& node : reading.records().nodes) {
    if (!node.is_member()) continue;
    const stream::Reading::Tally tally = reading.TallyOf(node);
    const std::optional<Instant> watermark = reading.WatermarkOf(node);
    const auto lag = std::chrono::floor<std::chrono::milliseconds>(
        now - std::min(now, tally.oldest_arrival.value_or(now)));
    // What those who answered have of its rows may not be all.
    const auto if_known = [&](Value value) {
      return reading.IsLacking(node) ? Value() : std::move(value);
    };
    call.Emit({node.origin.node, node.address, node.member.zone, StateInCluster(reading, node),
               node.origin.incarnation, node.member.copies, TimeOrNull(node.member.logged),
               TimeOrNull(watermark.value_or(Instant())), TimeOrNull(node.watermark),
               if_known(std::chrono::duration<double>(lag).count()), if_known(tally.rows),
               if_known(tally.bytes), if_known(tally.short_of_copies),
               watermark ? Value(tally.copy_bytes) : Value(), ProblemOf(reading, node)});
  }
}

void EmitLoss(Call& call, const StreamLoss& loss) {
  call.Emit({loss.node, TimeOrNull(loss.from), ToValue(loss.until), loss.reason});
}

StreamRecords LoadPresentRecords(const Call& call) {
  const Patience patience = PatienceOf(call.context());
  Session session(call.lake().pool(), Session::Mode::kRead, patience);
  return LoadStreamRecords(session, call.lake().stream_ranges());
}

void ListStreamLosses(Call& call) {
  for (const StreamLoss& loss : LoadPresentRecords(call).losses) EmitLoss(call, loss);
}

// Then all are taken over. One that lacks a copy holds up even those that keep more.
bool HasEachMemberACopy(const stream::Reading& reading) {
  return std::ranges::none_of(reading.records().nodes, [&](const StreamNode& node) {
    return node.is_member() && reading.IsLacking(node);
  });
}

// It waits for three of the member's beats, unless it sees one.
bool IsBeating(const Call& call, const StreamNode& node) {
  constexpr std::chrono::milliseconds kPause{100};
  if (!node.is_live()) return false;
  for (auto left = stream::MemberOptions{.lease = node.member.lease}.lead(); left > left.zero();
       left -= kPause) {
    if (call.context().interrupted) throw InterruptException();
    call.lake().environment().Sleep(kPause);
    const StreamRecords records = LoadPresentRecords(call);
    const StreamNode* now = records.FindNode(node.origin.node);
    if (now != nullptr && now->member.beats != node.member.beats) return true;
  }
  return false;
}

void DeclareLoss(Call& call) {
  call.RequireOwnTransaction("lochan_declare_loss");
  const stream::Reading& reading = PresentHotView(call).reading();
  const StreamNode* node = reading.records().FindNode(call.Text(0));
  if (node == nullptr) {
    Fail(ErrorKind::kNotFound,
         "There is no node \"{}\". lochan_stream_nodes() and `lochan cluster status` list them",
         call.Text(0));
  }
  const auto refuse = [&](const char* why) {
    Fail(ErrorKind::kInvalid, "Node {} has lost nothing: {}", node->origin.node, why);
  };
  if (!node->may_hold_rows) refuse("it holds no rows");
  if (reading.FailureOf(*node) == nullptr) refuse("it is running");
  if (node->is_member() && node->member.standing == Membership::Standing::kGivenUp)
    Fail(ErrorKind::kInvalid, "The loss of node {} is declared already", node->origin.node);
  if (node->is_member() && HasEachMemberACopy(reading)) {
    refuse(
        "its peers or the lake have its rows. Any node that runs with --cluster takes them over "
        "within a lease");
  }
  if (IsBeating(call, *node)) refuse("it sends heartbeats, though it cannot be reached from here");
  const StreamLoss loss =
      LossAt(*node, call.lake().environment().Now(), call.NamedText("reason").value_or(""));
  RecordStreamLoss(call.lake().pool(), loss, node->origin, PatienceOf(call.context()));
  EmitLoss(call, loss);
}

}  // namespace

const HotView& PresentHotView(const Call& call) {
  if (call.transaction().catalog().attached().pinned) {
    Fail(ErrorKind::kInvalid,
         "Streams have no past. Attach the lake without SNAPSHOT_VERSION and SNAPSHOT_TIME");
  }
  return call.transaction().Hot(/*is_fresh=*/true);
}

Value TimeOrNull(Instant time) { return time == Instant() ? Value() : ToValue(time); }

std::vector<LakeFunction> StreamNodeFunctions() {
  const LogicalType text = LogicalType::VARCHAR;
  const LogicalType count = LogicalType::BIGINT;
  const LogicalType time = LogicalType::TIMESTAMP_TZ;
  const child_list_t<LogicalType> loss = {
      {"node", text}, {"lost_from", time}, {"lost_until", time}, {"reason", text}};
  return {{.name = "lochan_stream_nodes",
           .columns = {{"node", text},
                       {"incarnation", count},
                       {"address", text},
                       {"state", text},
                       {"drained_through", time},
                       {"problem", text}},
           .run = ListStreamNodes},
          {.name = "lochan_cluster_status",
           .columns = {{"node", text},
                       {"address", text},
                       {"zone", text},
                       {"state", text},
                       {"incarnation", count},
                       {"rf", count},
                       {"last_heartbeat", time},
                       {"watermark", time},
                       {"drained_through", time},
                       {"lag_seconds", LogicalType::DOUBLE},
                       {"undrained_rows", count},
                       {"undrained_bytes", count},
                       {"batches_short_of_copies", count},
                       {"copy_bytes", count},
                       {"problem", text}},
           .run = ListCluster},
          {.name = "lochan_stream_losses", .columns = loss, .run = ListStreamLosses},
          {.name = "lochan_declare_loss",
           .arguments = {text},
           .named = {{"reason", text}},
           .columns = loss,
           .run = DeclareLoss,
           .writes = true}};
}

}  // namespace lochan::engine
