#include "server/cluster/peer_key.h"

#include <openssl/evp.h>

#include "catalog/own/hash.h"
#include "core/error.h"
#include "core/text.h"

namespace lochan::server {
namespace {

constexpr size_t kX25519Bytes = 32;

unsigned char* BytesOf(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

}  // namespace

PeerKey::PeerKey() : key_(EVP_PKEY_Q_keygen(nullptr, nullptr, "X25519"), EVP_PKEY_free) {
  std::string raw(kX25519Bytes, '\0');
  size_t size = raw.size();
  if (!key_ || EVP_PKEY_get_raw_public_key(key_.get(), BytesOf(raw), &size) != 1)
    throw Error(ErrorKind::kUnavailable, "OpenSSL cannot make an X25519 key");
  public_key_ = ToHex(raw);
}

PeerKey::Proofs PeerKey::ProofsWith(const std::string& their_public_key) const {
  std::string raw = FromHex(their_public_key).value_or("");
  const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> theirs(
      EVP_PKEY_new_raw_public_key(EVP_PKEY_X25519, nullptr, BytesOf(raw), raw.size()),
      EVP_PKEY_free);
  const std::unique_ptr<EVP_PKEY_CTX, void (*)(EVP_PKEY_CTX*)> agreement(
      EVP_PKEY_CTX_new(key_.get(), nullptr), EVP_PKEY_CTX_free);
  std::string shared(kX25519Bytes, '\0');
  size_t size = shared.size();
  if (!theirs || !agreement || EVP_PKEY_derive_init(agreement.get()) != 1 ||
      EVP_PKEY_derive_set_peer(agreement.get(), theirs.get()) != 1 ||
      EVP_PKEY_derive(agreement.get(), BytesOf(shared), &size) != 1)
    throw Error(ErrorKind::kCorrupt, "Its public key in the catalog is malformed");
  // The one-step derivation of NIST SP 800-56C, whose counter is 1.
  const auto derive = [&](const std::string& from, const std::string& to) {
    return Sha256Of(std::string("\0\0\0\1", 4) + shared + "lochan peer" + from + to);
  };
  return {derive(public_key_, their_public_key), derive(their_public_key, public_key_)};
}

}  // namespace lochan::server
