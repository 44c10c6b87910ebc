// Reads CSV strictly. DuckDB's reader, left to detect, drops rows that it takes for comments or
// titles without a word, and told to be strict, refuses mixed line ends.

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cli/import/record.h"
#include "cli/import/text_stream.h"

namespace lochan::cli {

struct CsvDialect {
  std::string encoding;
  char delimiter = ',';
  bool has_quotes = true;
  bool is_spaced = false;  // Each delimiter has a space after it.
  std::optional<std::string> null_text;
  size_t lines_before_data = 0;
  std::vector<std::string> names;
  size_t required_cells = 0;  // A row may leave out the unnamed columns after these.
};

// Splits text into rows of cells, by RFC 4180 but with any kind of line end.
class CsvTokenizer {
 public:
  CsvTokenizer(const InputFile& file, const CsvDialect& dialect);

  // False at the end. Sets the cells' text and kind, which is kNull if there is no text and no
  // quotes. Reuses the cells that are there, names and all.
  bool Next(std::vector<Field>& cells);

  // The first and last lines of the last row.
  size_t first_line() const { return first_line_; }
  size_t last_line() const { return last_line_; }

 private:
  int ReadCell(Field& cell);
  int ReadQuoted(std::string& text);
  bool EndsCell(int c) const { return c == delimiter_ || c == '\n' || c == '\r' || c == EOF; }
  void FinishLine(int c);

  const InputFile& file_;
  TextStream text_;
  int delimiter_;
  bool has_quotes_;
  bool is_spaced_;
  size_t first_line_ = 0;
  size_t last_line_ = 0;
};

bool IsBlankCell(const Field& cell);

class CsvReader : public RecordReader {
 public:
  // Keeps both references.
  CsvReader(const InputFile& file, const CsvDialect& dialect);

  const Field* Next() override;
  size_t line() const override { return tokenizer_.first_line(); }

  // Rows that were passed over for having no value, not counting empty lines between wider rows.
  size_t empty_rows() const { return empty_rows_; }

  // The line of the latest row, if it is labelled as a spreadsheet's row of totals is.
  std::optional<size_t> total_line() const { return total_line_; }

 private:
  const InputFile& file_;
  const CsvDialect& dialect_;
  CsvTokenizer tokenizer_;
  Field row_{.kind = Field::Kind::kObject};
  size_t empty_rows_ = 0;
  std::optional<size_t> total_line_;
};

}  // namespace lochan::cli
