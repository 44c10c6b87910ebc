#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "core/error.h"

// The pieces of which an index object is made. docs/index-format.md has the whole. Every reader
// throws kCorrupt for bytes that no writer gives.
namespace lochan::search {

static_assert(std::endian::native == std::endian::little);

inline void RequireWellFormed(bool holds) {
  if (!holds) throw Error(ErrorKind::kCorrupt, "The index object is malformed");
}

inline void PutNumber(std::string& out, uint64_t number) {
  for (; number >= 0x80; number >>= 7U) out += static_cast<char>(number | 0x80U);
  out += static_cast<char>(number);
}

inline void PutText(std::string& out, std::string_view text) {
  PutNumber(out, text.size());
  out += text;
}

// As a zstd frame, after its length.
void PutPacked(std::string& out, std::string_view bytes, int level);
std::string Unpack(std::string_view frame);

// Takes pieces from the left.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view Bytes(size_t count) {
    RequireWellFormed(count <= rest_.size());
    const std::string_view taken(rest_.begin(), rest_.begin() + count);
    rest_.remove_prefix(count);
    return taken;
  }
  uint8_t Byte() { return Bytes(1)[0]; }
  uint64_t Number(uint64_t most = UINT64_MAX) {
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
      const uint64_t byte = Byte();
      RequireWellFormed(shift < 64);
      number |= (byte & 0x7FU) << shift;
      if (byte < 0x80) break;
    }
    RequireWellFormed(number <= most);
    return number;
  }
  // Of things that each take at least one of the remaining bytes.
  size_t Count() { return Number(rest_.size()); }
  std::string_view Text() { return Bytes(Number()); }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

// The least significant bit comes first.
class BitWriter {
 public:
  void Put(uint64_t bits, unsigned count) {
    pending_ |= bits << used_;
    for (used_ += count; used_ >= 8; used_ -= 8, pending_ >>= 8U)
      bytes_ += static_cast<char>(pending_);
  }
  void PutUnary(uint64_t zeros) {
    for (; zeros > 32; zeros -= 32) Put(0, 32);
    Put(uint64_t{1} << zeros, zeros + 1);
  }
  void PutRice(uint64_t number, unsigned low_bits) {
    PutUnary(number >> low_bits);
    Put(number & ((uint64_t{1} << low_bits) - 1), low_bits);
  }
  std::string Finish() && {
    Put(0, 7);
    return std::move(bytes_);
  }

 private:
  std::string bytes_;
  uint64_t pending_ = 0;
  unsigned used_ = 0;
};

class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  // Up to 32.
  uint64_t Get(unsigned count) {
    const uint64_t bits = Peek() & ((uint64_t{1} << count) - 1);
    Skip(count);
    return bits;
  }
  uint64_t Unary() {
    uint64_t zeros = 0;
    for (; static_cast<uint32_t>(Peek()) == 0; zeros += 32) Skip(32);
    const unsigned more = std::countr_zero(Peek());
    Skip(more + 1);
    return zeros + more;
  }
  uint64_t Rice(unsigned low_bits) {
    const uint64_t high = Unary() << low_bits;
    return high | Get(low_bits);
  }

 private:
  uint64_t Peek() const {
    uint64_t word = 0;
    const size_t left = bytes_.size() - (position_ / 8);
    if (left >= sizeof(word)) {
      std::memcpy(&word, bytes_.data() + (position_ / 8), sizeof(word));
    } else if (left > 0) {
      std::memcpy(&word, bytes_.data() + (position_ / 8), left);
    }
    return word >> (position_ % 8);
  }
  void Skip(size_t count) {
    position_ += count;
    RequireWellFormed(position_ <= 8 * bytes_.size());
  }

  std::string_view bytes_;
  size_t position_ = 0;
};

}  // namespace lochan::search
