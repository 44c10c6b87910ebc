#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/calendar.h"
#include "core/cell.h"
#include "core/paths.h"

namespace lochan {

// Takes a row's values from left to right. One of the wrong kind, or a NULL where the format
// allows none, is kCorrupt.
class RowReader {
 public:
  RowReader(const Cells& row, std::string_view table) : row_(row), table_(table) {}

  std::optional<int64_t> MaybeInteger();
  std::optional<bool> MaybeBool();
  std::optional<std::string> MaybeText();
  int64_t Integer() { return Required(MaybeInteger()); }
  std::string Text() { return Required(MaybeText()); }
  Instant Time() { return Required(ParseInstant(Text())); }
  // Takes two: `path`, and `path_is_relative`.
  StoredPath Path();

  template <typename Id>
  std::optional<Id> Maybe() {
    const auto value = MaybeInteger();
    return value ? std::optional(Id{*value}) : std::nullopt;
  }
  template <typename Id>
  Id Get() {
    return Id{Integer()};
  }

 private:
  template <typename T>
  T Required(std::optional<T> value) const {
    if (!value) Refuse();
    return *std::move(value);
  }
  const Cell& Take();
  [[noreturn]] void Refuse() const;

  const Cells& row_;
  std::string_view table_;
  size_t next_ = 0;
};

}  // namespace lochan
