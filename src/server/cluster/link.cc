#include "server/cluster/link.h"

#include "server/events.h"

namespace lochan::server {
namespace {

constexpr std::chrono::seconds kLongestWaitForReceipt{5};

}  // namespace

Link::Link(stream::Replicator& replicator, const StreamNode& peer, PeerKey::Proofs proofs,
           std::chrono::microseconds beat)
    : replicator_(replicator),
      peer_(peer.origin),
      proofs_(std::move(proofs)),
      beat_(beat),
      channel_(peer.address + stream::kPeerPath, {proofs_.own, peer.member.key_pin},
               kLongestWaitForReceipt),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Link::Run(const std::stop_token& stop) {
  // A new peer refuses until its next heartbeat has told it of this run.
  const auto settled_at = std::chrono::steady_clock::now() + 3 * beat_;
  std::optional<bool> was_well;
  while (!stop.stop_requested()) {
    CarryNext(stop);
    const std::string trouble = replicator_.TroubleWith(peer_);
    const bool is_well = trouble.empty();
    const bool is_news =
        was_well ? was_well != is_well : is_well || std::chrono::steady_clock::now() > settled_at;
    if (is_news && !stop.stop_requested()) {
      was_well = is_well;
      is_well ? LogEvent(Level::kInfo, "peer_reached", {{"node", peer_.node}})
              : LogEvent(Level::kWarning, "peer_lost", {{"node", peer_.node}, {"error", trouble}});
    }
    replicator_.AwaitWork(peer_, is_well ? beat_ : beat_ / 4, stop);
  }
}

void Link::CarryNext(const std::stop_token& stop) try {
  const stream::Replicator::Shipment shipment = replicator_.Next(peer_);
  const std::string reply = channel_.Post(shipment.forward, [&] { return stop.stop_requested(); });
  if (!reply.starts_with(proofs_.theirs))
    throw Error(ErrorKind::kUnavailable, "Something else answers at its address");
  replicator_.NoteReply(shipment, std::string_view(reply).substr(proofs_.theirs.size()));
} catch (const std::exception& error) {
  replicator_.NoteFailure(peer_, error.what());
}

}  // namespace lochan::server
