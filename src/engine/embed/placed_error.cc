#include "engine/embed/placed_error.h"

#include <algorithm>

#include "duckdb/parser/parser.hpp"

namespace lochan::embed {

std::optional<size_t> PlacedError::PositionIn(const std::string& sql) const {
  if (!place_) return std::nullopt;
  if (!place_->counts_bytes) return place_->offset;
  std::string parsed;
  if (!duckdb::Parser::StripUnicodeSpaces(sql, parsed)) parsed = sql;
  // It is then of other SQL, such as a view's.
  if (place_->offset >= parsed.size()) return std::nullopt;
  parsed.resize(place_->offset);
  return std::ranges::count_if(parsed, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

}  // namespace lochan::embed
