#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "core/scalar.h"

// A token is a longest run of ASCII letters, digits and other characters than ASCII's, in folded
// text. All of this is part of the format.
namespace lochan::search {

// A longer one is in no dictionary.
inline constexpr size_t kLongestToken = 255;
// It stands before and after each value.
inline constexpr char kEdge = '\n';

constexpr bool IsTokenByte(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') ||
         static_cast<uint8_t>(byte) >= 0x80;
}

// Lowers ASCII's letters, and replaces the four other letters whose case is one of those.
void Fold(std::string& text);

// The kinds of byte in a text. Those of a part are among those of the whole.
enum ByteKinds : uint8_t { kDigits = 1, kHexLetters = 2, kOtherLetters = 4 };
uint8_t KindsOf(std::string_view token);

// Tokens sort by their bucket, and then by their bytes.
struct Bucket {
  uint8_t kinds = 0;
  uint8_t length = 0;

  static Bucket Of(std::string_view token) {
    return {KindsOf(token), static_cast<uint8_t>(token.size())};
  }
  auto operator<=>(const Bucket&) const = default;
};

// An integer has one hash, whatever its type's width.
uint32_t HashOfKey(std::string_view bytes);
uint32_t HashOfKey(Int128 integer);

// A token, or a part of one, that a value must have.
struct Piece {
  std::string text;
  // The separators beside it, where the token is known to end.
  std::optional<char> before;
  std::optional<char> after;

  auto operator<=>(const Piece&) const = default;
};

// Of a folded literal.
std::vector<Piece> PiecesOf(std::string_view literal);

// ForEachToken() reads so far beyond its text, which must be followed by as many separators.
inline constexpr size_t kTokenPadding = 80;

using SixteenBytes = int8_t __attribute__((vector_size(16)));

// Bit i says whether byte i is of a token.
inline uint64_t TokenMaskOf64(const char* bytes) {
  uint64_t mask = 0;
  for (unsigned first = 0; first < 64; first += sizeof(SixteenBytes)) {
    SixteenBytes some;
    std::memcpy(&some, bytes + first, sizeof(some));
    some |= ((some >= 'a') & (some <= 'z')) | ((some >= '0') & (some <= '9'));
#ifdef __SSE2__
    mask |= static_cast<uint64_t>(_mm_movemask_epi8(std::bit_cast<__m128i>(some))) << first;
#else
    for (unsigned i = 0; i < sizeof(some); ++i) mask |= uint64_t{some[i] < 0} << (first + i);
#endif
  }
  return mask;
}

template <typename Take>
void ForEachToken(std::string_view folded, const Take& take) {
  const char* start = nullptr;  // Of a token that began in an earlier block.
  for (const char* block = folded.begin(); block <= folded.end(); block += 64) {
    const uint64_t mask = TokenMaskOf64(block);
    const uint64_t shifted = (mask << 1U) | (start != nullptr ? 1 : 0);
    uint64_t starts = mask & ~shifted;
    for (uint64_t ends = ~mask & shifted; ends != 0; ends &= ends - 1, start = nullptr) {
      if (start == nullptr) {
        start = block + std::countr_zero(starts);
        starts &= starts - 1;
      }
      take(std::string_view(start, block + std::countr_zero(ends)));
    }
    if (starts != 0) start = block + std::countr_zero(starts);
  }
}

}  // namespace lochan::search
