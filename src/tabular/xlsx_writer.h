#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tabular/archive.h"

namespace lochan::tabular {

// A workbook of one sheet. A value that a spreadsheet would round, or cannot hold, is written as
// text, and no text is ever a formula. What does not fit a sheet at all is kInvalid.
class XlsxWriter {
 public:
  enum class Kind : uint8_t { kText, kBoolean, kFloat, kExactNumber, kDate, kTimestamp };
  struct Column {
    std::string name;
    Kind kind = Kind::kText;
  };

  // `type` is as SQL spells it.
  static Kind KindOf(std::string_view type, bool is_numeric);

  XlsxWriter(std::function<void(std::string_view)> write, std::vector<Column> columns);

  // As SQL spells them. Empty for NULL.
  void AddRow(std::span<const std::optional<std::string_view>> values);
  void Finish();

 private:
  void AddCell(size_t column, Kind kind, std::string_view text);

  ZipWriter zip_;
  std::vector<Column> columns_;
  std::vector<std::string> letters_;
  size_t rows_ = 0;
  std::string xml_;
};

}  // namespace lochan::tabular
