#include "search/seal.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <xxhash.h>

#include <array>
#include <cstring>
#include <memory>

#include "core/error.h"

namespace lochan::search {
namespace {

constexpr size_t kKeyBytes = 32;
constexpr size_t kTagBytes = 16;

unsigned char* Unsigned(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }
const unsigned char* Unsigned(const std::string& text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string ChecksumOf(const Seal& seal, std::string_view contents, int64_t offset) {
  const uint64_t seed = XXH3_64bits_withSeed(seal.name.data(), seal.name.size(), offset);
  const uint64_t sum = XXH3_64bits_withSeed(contents.data(), contents.size(), seed);
  return {reinterpret_cast<const char*>(&sum), sizeof(sum)};
}

// In place. It gives the tag when it encrypts, and takes it otherwise.
bool RunCipher(const Seal& seal, int64_t offset, bool encrypts, std::string& bytes,
               std::string& tag) {
  std::array<unsigned char, 12> nonce{};
  std::memcpy(nonce.data(), &offset, sizeof(offset));
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> owner(EVP_CIPHER_CTX_new(),
                                                                         EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* cipher = owner.get();
  int size = 0;
  return cipher != nullptr && seal.key.size() == kKeyBytes && bytes.size() <= INT32_MAX &&
         EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), nullptr, Unsigned(seal.key), nonce.data(),
                           encrypts ? 1 : 0) == 1 &&
         EVP_CipherUpdate(cipher, nullptr, &size, Unsigned(seal.name),
                          static_cast<int>(seal.name.size())) == 1 &&
         EVP_CipherUpdate(cipher, Unsigned(bytes), &size, Unsigned(bytes),
                          static_cast<int>(bytes.size())) == 1 &&
         (encrypts ||
          EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, kTagBytes, tag.data()) == 1) &&
         EVP_CipherFinal_ex(cipher, Unsigned(bytes) + bytes.size(), &size) == 1 &&
         (!encrypts ||
          EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, kTagBytes, tag.data()) == 1);
}

}  // namespace

std::string Seal::NewKey() {
  std::string key(kKeyBytes, '\0');
  if (RAND_bytes(Unsigned(key), kKeyBytes) == 1) return key;
  throw Error(ErrorKind::kUnavailable, "OpenSSL has no randomness for an index's key");
}

std::string Seal::Close(std::string contents, int64_t offset) const {
  std::string tag = key.empty() ? ChecksumOf(*this, contents, offset) : std::string(kTagBytes, 0);
  if (!key.empty() && !RunCipher(*this, offset, /*encrypts=*/true, contents, tag))
    throw Error(ErrorKind::kUnavailable, "OpenSSL cannot encrypt the index");
  return std::move(contents) + tag;
}

std::string Seal::Open(std::string_view section, int64_t offset) const {
  const size_t tag_bytes = key.empty() ? sizeof(uint64_t) : kTagBytes;
  if (section.size() >= tag_bytes) {
    std::string contents(section.substr(0, section.size() - tag_bytes));
    std::string tag(section.substr(contents.size()));
    if (key.empty() ? tag == ChecksumOf(*this, contents, offset)
                    : RunCipher(*this, offset, /*encrypts=*/false, contents, tag))
      return contents;
  }
  throw Error(ErrorKind::kCorrupt, "The index object is damaged at byte {}", offset);
}

}  // namespace lochan::search
