#pragma once

#include <memory>
#include <string>

struct evp_pkey_st;

namespace lochan::server {

// A run's X25519 key. Its public half is in the catalog, so whoever may write there can be a peer,
// and whoever may only read cannot.
class PeerKey {
 public:
  PeerKey();

  // In hexadecimal.
  const std::string& public_key() const { return public_key_; }

  // What only the two can know. Each shows its own, so neither is of use the other way round.
  struct Proofs {
    std::string own;
    std::string theirs;
  };
  // Throws kCorrupt if that is no key.
  Proofs ProofsWith(const std::string& their_public_key) const;

 private:
  std::shared_ptr<evp_pkey_st> key_;
  std::string public_key_;
};

}  // namespace lochan::server
