#include "server/cluster/cluster.h"

#include <algorithm>

#include "catalog/own/hash.h"
#include "server/events.h"
#include "server/failure.h"

namespace lochan::server {

Cluster::Cluster(const stream::MemberOptions& options, const PeerKey& key, stream::Node& node,
                 Meters& meters)
    : beat_(options.beat()), key_(key), node_(node), meters_(meters) {
  Beat();
  heart_.emplace(beat_, [this](const std::stop_token&) { Beat(); });
}

void Cluster::Beat() {
  try {
    node_.Report();
    if (std::exchange(is_failing_, false)) LogEvent(Level::kInfo, "heartbeat_resumed");
  } catch (const std::exception& error) {
    meters_.CountFailure("heartbeat");
    if (!std::exchange(is_failing_, true))
      LogEvent(Level::kError, "task_failed", {{"task", "heartbeat"}, {"error", error.what()}});
  }
  LinkToPeers();
}

void Cluster::LinkToPeers() {
  stream::Member& member = *node_.member();
  const std::vector<StreamNode> peers = member.Peers();
  std::erase_if(links_, [&](const auto& link) {
    return std::ranges::count(peers, link.first, &StreamNode::origin) == 0;
  });
  for (const StreamNode& peer : peers) {
    try {
      if (links_.contains(peer.origin)) continue;
      if (peer.address == node_.address())
        throw Error(ErrorKind::kUnavailable, "This node has its address now");
      links_.try_emplace(peer.origin, member.replicator(), peer,
                         key_.ProofsWith(peer.member.public_key), beat_);
    } catch (const std::exception& error) {
      member.replicator().NoteFailure(peer.origin, error.what());
    }
  }
  std::map<std::string, Caller> callers;
  for (const auto& [origin, link] : links_)
    callers[Sha256Of(link.proofs().theirs)] = {origin, link.proofs().own};
  const std::scoped_lock lock(mutex_);
  callers_ = std::move(callers);
}

std::string Cluster::Answer(const std::optional<std::string>& proof,
                            const std::function<void(RequestBody&)>& read) {
  std::unique_lock lock(mutex_);
  // By hashes, so that the time which the search takes tells nothing.
  const auto found = callers_.find(Sha256Of(proof.value_or("")));
  if (found == callers_.end()) {
    throw Failure(Failure::Status::kUnauthorized, "unauthenticated",
                  "This route is for the cluster's live members");
  }
  const Caller caller = found->second;
  lock.unlock();
  RequestBody body(budget_, kMostForwardBytes);
  read(body);
  return caller.our_proof + node_.AnswerForward(caller.origin, body.bytes());
}

}  // namespace lochan::server
