#include "catalog/row_reader.h"

#include "core/error.h"
#include "core/text.h"

namespace lochan {

std::optional<int64_t> RowReader::MaybeInteger() {
  const Cell& cell = Take();
  if (cell.is_null()) return std::nullopt;
  if (cell.integer() != nullptr) return *cell.integer();
  return Required(cell.text() != nullptr ? ParseInteger(*cell.text()) : std::nullopt);
}

std::optional<bool> RowReader::MaybeBool() {
  const auto value = MaybeInteger();
  return value ? std::optional(*value != 0) : std::nullopt;
}

std::optional<std::string> RowReader::MaybeText() {
  const Cell& cell = Take();
  if (cell.is_null()) return std::nullopt;
  if (cell.integer() != nullptr) return std::to_string(*cell.integer());
  if (cell.bytes() == nullptr) Refuse();
  return *cell.bytes();
}

StoredPath RowReader::Path() {
  const auto text = MaybeText();
  const bool is_relative = MaybeBool().value_or(true);
  return {text.value_or(""), is_relative || !text};
}

const Cell& RowReader::Take() {
  if (next_ >= row_.size()) Refuse();
  return row_[next_++];
}

void RowReader::Refuse() const {
  throw Error(ErrorKind::kCorrupt,
              "The catalog is damaged: a row of {} has a missing or malformed value. Restore the "
              "catalog from a backup",
              table_);
}

}  // namespace lochan
