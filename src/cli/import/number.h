#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "cli/import/options.h"

namespace lochan::cli {

// What it takes to hold some numbers exactly.
struct NumberShape {
  size_t integer_digits = 0;
  size_t scale = 0;
  bool fits_bigint = true;
  bool fits_double = true;   // The nearest double prints as the same digits.
  bool fits_decimal = true;  // False with an exponent, and for NaN and the infinities.
  bool has_fraction = false;
  bool grouped_by_mark = false;   // 1,234 or 1.234
  bool grouped_by_space = false;  // 1 234 or 1'234

  void Widen(const NumberShape& other);

  // Empty if no type would keep every digit.
  std::optional<std::string> Type() const;
};

struct Number {
  std::string text;  // As SQL spells it.
  NumberShape shape;
};

// Empty for digits that are a code and not a quantity, such as 007 or +441234567890.
std::optional<Number> ParseNumber(std::string_view text, DecimalMark mark);

}  // namespace lochan::cli
