#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/indexes.h"
#include "core/predicate.h"
#include "search/tokens.h"

namespace lochan::search {

// The part of a predicate that indexes can serve.
struct Lookup {
  enum class Kind : uint8_t { kAll, kAny, kPiece, kKey };

  Kind kind = Kind::kAll;
  // Which index serves all of it. Empty if it takes several, and then no two operands have the
  // same.
  std::optional<size_t> index;
  std::vector<Lookup> operands;
  Piece piece;
  uint32_t hash = 0;
};

// Empty if they can rule out no row.
std::optional<Lookup> LookupOf(const Predicate& predicate,
                               std::span<const IndexDefinition> indexes);

}  // namespace lochan::search
