#include "search/lookup.h"

#include <algorithm>
#include <map>

namespace lochan::search {
namespace {

using Indexes = std::span<const IndexDefinition>;

std::optional<size_t> FindIndex(Indexes indexes, FieldId column, IndexKind kind) {
  const auto found = std::ranges::find_if(indexes, [&](const IndexDefinition& index) {
    return index.column == column && index.kind == kind;
  });
  return found == indexes.end() ? std::nullopt : std::optional(found - indexes.begin());
}

std::optional<Lookup> Combined(Lookup::Kind kind, std::vector<Lookup> operands) {
  if (operands.size() <= 1) return operands.empty() ? std::optional<Lookup>() : operands[0];
  Lookup mixed{kind};
  std::map<size_t, std::vector<Lookup>> by_index;
  for (Lookup& operand : operands) {
    std::vector<Lookup>& among = operand.index ? by_index[*operand.index] : mixed.operands;
    if (operand.index && operand.kind == kind) {
      std::ranges::move(operand.operands, std::back_inserter(among));
    } else {
      among.push_back(std::move(operand));
    }
  }
  for (auto& [index, own] : by_index) mixed.operands.push_back({kind, index, std::move(own)});
  return mixed.operands.size() == 1 ? std::move(mixed.operands[0]) : std::move(mixed);
}

std::optional<Lookup> OfLiteral(std::string_view folded, std::optional<size_t> index) {
  // A few pieces say nearly all that many do.
  constexpr size_t kMostPieces = 32;
  if (!index) return std::nullopt;
  std::vector<Piece> pieces = PiecesOf(folded);
  std::ranges::stable_sort(pieces, std::greater(),
                           [](const Piece& one) { return one.text.size(); });
  pieces.resize(std::min(pieces.size(), kMostPieces));
  std::vector<Lookup> operands;
  operands.reserve(pieces.size());
  for (Piece& piece : pieces)
    operands.push_back({Lookup::Kind::kPiece, index, {}, std::move(piece)});
  return Combined(Lookup::Kind::kAll, std::move(operands));
}

std::optional<Lookup> OfEquality(const Predicate& predicate, Indexes indexes) {
  const auto* text = std::get_if<std::string>(&predicate.constant);
  const auto* integer = std::get_if<Int128>(&predicate.constant);
  if (predicate.part != Transform::kIdentity || (text == nullptr && integer == nullptr))
    return std::nullopt;
  if (const auto index = FindIndex(indexes, predicate.field, IndexKind::kKey)) {
    return Lookup{.kind = Lookup::Kind::kKey,
                  .index = index,
                  .hash = text != nullptr ? HashOfKey(*text) : HashOfKey(*integer)};
  }
  if (text == nullptr) return std::nullopt;
  std::string folded = kEdge + *text + kEdge;
  Fold(folded);
  return OfLiteral(folded, FindIndex(indexes, predicate.field, IndexKind::kText));
}

}  // namespace

std::optional<Lookup> LookupOf(const Predicate& predicate, Indexes indexes) {
  using enum Predicate::Kind;
  if (predicate.kind == kEqual) return OfEquality(predicate, indexes);
  if (predicate.kind == kContains) {
    return OfLiteral(std::get<std::string>(predicate.constant),
                     FindIndex(indexes, predicate.field, IndexKind::kText));
  }
  std::vector<Lookup> operands;
  for (const Predicate& operand : predicate.operands) {
    if (auto lookup = LookupOf(operand, indexes)) {
      operands.push_back(*std::move(lookup));
    } else if (predicate.kind == kAny) {
      return std::nullopt;
    }
  }
  return Combined(predicate.kind == kAny ? Lookup::Kind::kAny : Lookup::Kind::kAll,
                  std::move(operands));
}

}  // namespace lochan::search
