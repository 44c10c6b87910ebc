#pragma once

#include <map>
#include <mutex>

#include "server/cluster/link.h"
#include "server/config.h"
#include "server/meters.h"
#include "server/request_body.h"
#include "server/threads.h"
#include "stream/node.h"

namespace lochan::server {

// A batch may be 16 times its request, and a peer may take larger requests than this server.
inline constexpr int64_t kMostForwardBytes =
    (16 * Config::kMostRequestBytes) + (4 * Config::kMebibyte);

// Runs a member's dealings with its peers: its heartbeat, a link to each, and the way in for
// theirs. Safe to use from any thread.
class Cluster {
 public:
  // All must outlive it.
  Cluster(const stream::MemberOptions& options, const PeerKey& key, stream::Node& node,
          Meters& meters);

  // Reads a forward, but only from a live peer, and gives the reply. Otherwise it throws a Failure.
  std::string Answer(const std::optional<std::string>& proof,
                     const std::function<void(RequestBody&)>& read);

 private:
  struct Caller {
    Origin origin;
    std::string our_proof;
  };

  void Beat();
  void LinkToPeers();

  Duration beat_;
  const PeerKey& key_;
  stream::Node& node_;
  Meters& meters_;
  // Not the intake's, which requests may have used up while they wait for these very forwards. Each
  // peer has one under way, and perhaps one that it has given up on.
  Budget budget_{INT64_MAX};

  std::mutex mutex_;
  std::map<std::string, Caller> callers_;  // By the hash of their proof.

  bool is_failing_ = false;
  std::map<Origin, Link> links_;
  std::optional<Periodic> heart_;
};

}  // namespace lochan::server
