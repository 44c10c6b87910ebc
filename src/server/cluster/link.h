#pragma once

#include <thread>

#include "engine/streams/http_channel.h"
#include "server/cluster/peer_key.h"
#include "stream/replicator.h"

namespace lochan::server {

// Carries a replicator's shipments to one run of a peer, one at a time, until it is destroyed.
// With nothing to carry, it still asks after the peer once a `beat`.
class Link {
 public:
  Link(stream::Replicator& replicator, const StreamNode& peer, PeerKey::Proofs proofs,
       std::chrono::microseconds beat);

  const Origin& peer() const { return peer_; }
  const PeerKey::Proofs& proofs() const { return proofs_; }

 private:
  void Run(const std::stop_token& stop);
  void CarryNext(const std::stop_token& stop);

  stream::Replicator& replicator_;
  Origin peer_;
  PeerKey::Proofs proofs_;
  std::chrono::microseconds beat_;
  engine::HttpChannel channel_;
  std::jthread thread_;
};

}  // namespace lochan::server
