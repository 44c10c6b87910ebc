#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/ids.h"

namespace lochan {

// One value on its way to or from a catalog database.
class Cell {
 public:
  struct Blob {
    std::string bytes;
    bool operator==(const Blob&) const = default;
  };
  // A value of the engine's own, which only a catalog inside the engine takes and gives.
  using Native = std::shared_ptr<const void>;

  // Implicit, so that a statement's parameters read as a plain list.
  // NOLINTBEGIN(google-explicit-constructor)
  Cell() = default;
  Cell(std::integral auto integer) : value_(static_cast<int64_t>(integer)) {}
  Cell(std::string text) : value_(std::move(text)) {}
  Cell(const char* text) : value_(std::string(text)) {}
  Cell(Blob blob) : value_(std::move(blob)) {}
  explicit Cell(Native native) : value_(std::move(native)) {}
  template <typename Tag>
  Cell(Id<Tag> id) : value_(id.value) {}
  template <typename T>
  Cell(const std::optional<T>& value) : Cell(value ? Cell(*value) : Cell()) {}
  // NOLINTEND(google-explicit-constructor)

  bool is_null() const { return std::holds_alternative<std::monostate>(value_); }

  // Each gives null unless the cell holds that kind of value.
  const int64_t* integer() const { return std::get_if<int64_t>(&value_); }
  const std::string* text() const { return std::get_if<std::string>(&value_); }
  const Blob* blob() const { return std::get_if<Blob>(&value_); }
  const Native* native() const { return std::get_if<Native>(&value_); }
  // Of text or a blob.
  const std::string* bytes() const { return blob() != nullptr ? &blob()->bytes : text(); }

  bool operator==(const Cell&) const = default;

 private:
  std::variant<std::monostate, int64_t, std::string, Blob, Native> value_;
};

using Cells = std::vector<Cell>;

}  // namespace lochan
