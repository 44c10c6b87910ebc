#include "search/patterns.h"

#include <algorithm>
#include <ranges>

#include "search/tokens.h"

namespace lochan::search {

Predicate LiteralPredicate(FieldId field, std::string_view literal, Case letters) {
  std::string folded(literal);
  Fold(folded);
  // The index does not know the cases of other letters.
  if (letters == Case::kAny)
    std::ranges::replace_if(folded, [](uint8_t byte) { return byte >= 0x80; }, kGap);
  std::vector<Predicate> parts;
  for (const auto part : std::views::split(folded, kGap)) {
    if (std::ranges::none_of(part, IsTokenByte)) continue;
    parts.push_back(
        Predicate::On(field, Predicate::Kind::kContains, std::string(part.begin(), part.end())));
  }
  return Predicate::All(std::move(parts));
}

Predicate LikePredicate(FieldId field, std::string_view pattern, std::string_view escape,
                        Case letters) {
  // DuckDB lowers a pattern before it looks for the escape, and has NUL for none.
  constexpr std::string_view kPlainEscapes = R"(!"#$&'()*+,-./:;<=>?@[\]^`{|}~ )";
  if (escape.size() > 1 || kPlainEscapes.find(escape) == std::string_view::npos ||
      pattern.find('\0') != std::string_view::npos)
    return {};
  std::string literal(1, kEdge);
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (!escape.empty() && pattern[at] == escape[0]) {
      if (++at == pattern.size()) return {};
      literal += pattern[at];
    } else {
      literal += pattern[at] == '%' || pattern[at] == '_' ? kGap : pattern[at];
    }
  }
  return LiteralPredicate(field, literal + kEdge, letters);
}

}  // namespace lochan::search
