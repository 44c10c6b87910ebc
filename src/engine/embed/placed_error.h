#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "lochan/error.h"

namespace lochan::embed {

// Apart from errors.h, which has DuckDB's types.
class PlacedError : public Error {
 public:
  // DuckDB's grammar counts characters, and the rest of it bytes.
  struct Place {
    size_t offset = 0;
    bool counts_bytes = false;
  };

  PlacedError(ErrorKind kind, const std::string& message, std::optional<Place> place = {})
      : Error(kind, message), place_(place) {}

  // How many code points of the SQL that was run come before the fault, if DuckDB says.
  std::optional<size_t> PositionIn(const std::string& sql) const;

 private:
  std::optional<Place> place_;
};

}  // namespace lochan::embed
