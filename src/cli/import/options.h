#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace lochan::cli {

enum class DecimalMark { kPoint, kComma };
enum class DateOrder { kDayFirst, kMonthFirst };

struct Conventions {
  std::optional<DecimalMark> decimal_mark;
  std::optional<DateOrder> date_order;
};

// What the user said about text files. Whatever is left empty is worked out from each file.
struct TextOptions {
  std::string encoding;
  std::string delimiter;
  std::optional<size_t> skip_lines;
  bool no_header = false;
  bool no_quotes = false;
  std::optional<std::string> null_text;
  Conventions conventions;
};

}  // namespace lochan::cli
