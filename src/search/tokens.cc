#include "search/tokens.h"

#include <xxhash.h>

#include <algorithm>
#include <array>

namespace lochan::search {
namespace {

// The Kelvin sign, the dotted and the dotless I, and the long S.
constexpr auto kAliases = std::to_array<std::pair<std::string_view, char>>(
    {{"\u212A", 'k'}, {"\u0130", 'i'}, {"\u0131", 'i'}, {"\u017F", 's'}});

void ReplaceAliases(std::string& text) {
  size_t kept = 0;
  for (size_t at = 0; at < text.size(); ++at, ++kept) {
    text[kept] = text[at];
    if (static_cast<uint8_t>(text[at]) < 0xC4) continue;
    for (const auto& [alias, letter] : kAliases) {
      if (!std::string_view(text).substr(at).starts_with(alias)) continue;
      text[kept] = letter;
      at += alias.size() - 1;
      break;
    }
  }
  text.resize(kept);
}

}  // namespace

void Fold(std::string& text) {
  const size_t size = text.size();
  text.append(sizeof(SixteenBytes), '\0');
  SixteenBytes seen{};
  for (size_t at = 0; at < size; at += sizeof(SixteenBytes)) {
    SixteenBytes some;
    std::memcpy(&some, &text[at], sizeof(some));
    seen |= some;
    some |= (some >= 'A') & (some <= 'Z') & ('a' - 'A');
    std::memcpy(&text[at], &some, sizeof(some));
  }
  text.resize(size);
  const auto bytes = std::bit_cast<std::array<int8_t, sizeof(seen)>>(seen);
  if (std::ranges::min(bytes) < 0) ReplaceAliases(text);
}

uint8_t KindsOf(std::string_view token) {
  static constexpr auto kKindOfByte = [] {
    std::array<uint8_t, 256> kinds{};
    kinds.fill(kOtherLetters);
    std::fill_n(&kinds['0'], 10, kDigits);
    std::fill_n(&kinds['a'], 6, kHexLetters);
    return kinds;
  }();
  uint8_t kinds = 0;
  for (const char byte : token) kinds |= kKindOfByte[static_cast<uint8_t>(byte)];
  return kinds;
}

uint32_t HashOfKey(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size()) >> 32U;
}

uint32_t HashOfKey(Int128 integer) { return XXH3_64bits(&integer, sizeof(integer)) >> 32U; }

std::vector<Piece> PiecesOf(std::string_view literal) {
  std::vector<Piece> pieces;
  for (const char* end = literal.begin(); true;) {
    const char* start = std::find_if(end, literal.end(), IsTokenByte);
    if (start == literal.end()) return pieces;
    end = std::find_if_not(start, literal.end(), IsTokenByte);
    Piece& piece = pieces.emplace_back(std::string(start, end));
    if (start != literal.begin()) piece.before = start[-1];
    if (end != literal.end()) piece.after = *end;
  }
}

}  // namespace lochan::search
