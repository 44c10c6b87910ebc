#include "cli/import/csv_reader.h"

#include <algorithm>
#include <array>
#include <format>

#include "cli/import/ascii.h"
#include "cli/terminal.h"

namespace lochan::cli {
namespace {

bool NamesATotal(const Field& cell) {
  return std::ranges::any_of(std::array{"total", "totals", "grand total", "sum"},
                             [&](auto word) { return EqualsIgnoringCase(cell.text, word); });
}

}  // namespace

CsvTokenizer::CsvTokenizer(const InputFile& file, const CsvDialect& dialect)
    : file_(file),
      text_(file, dialect.encoding),
      delimiter_(dialect.delimiter),
      has_quotes_(dialect.has_quotes),
      is_spaced_(dialect.is_spaced) {
  while (last_line_ < dialect.lines_before_data && text_.sgetc() != EOF) {
    const int c = text_.sbumpc();
    if (c != '\n' && c != '\r') continue;
    FinishLine(c);
    ++last_line_;
  }
}

bool CsvTokenizer::Next(std::vector<Field>& cells) {
  if (text_.sgetc() == EOF) return false;
  first_line_ = ++last_line_;
  size_t count = 0;
  int end = delimiter_;
  while (end == delimiter_) {
    if (count == cells.size()) cells.emplace_back();
    if (count > 0 && is_spaced_ && text_.sgetc() == ' ') text_.sbumpc();
    end = ReadCell(cells[count++]);
  }
  FinishLine(end);
  cells.resize(count);
  return true;
}

// Returns the character that ended the cell.
int CsvTokenizer::ReadCell(Field& cell) {
  cell.text.clear();
  cell.kind = Field::Kind::kCell;
  int c = text_.sbumpc();
  for (; c == ' ' && c != delimiter_; c = text_.sbumpc()) cell.text += ' ';
  if (c == '"' && has_quotes_) return ReadQuoted(cell.text);
  for (; !EndsCell(c); c = text_.sbumpc()) cell.text += static_cast<char>(c);
  if (cell.text.empty()) cell.kind = Field::Kind::kNull;
  return c;
}

int CsvTokenizer::ReadQuoted(std::string& text) {
  constexpr std::string_view kRemedy = "double the quotes within a value, or pass --no-quotes";
  const size_t opened = last_line_;
  text.clear();
  int c = text_.sbumpc();
  for (; c != '"' || (c = text_.sbumpc()) == '"'; c = text_.sbumpc()) {
    if (c == EOF) {
      throw file_.Problem(std::format(
          "the quote on line {} is never closed; if the file is whole, {}", opened, kRemedy));
    }
    if (c == '\n' || (c == '\r' && text_.sgetc() != '\n')) ++last_line_;
    text += static_cast<char>(c);
  }
  while (c == ' ' && c != delimiter_) c = text_.sbumpc();
  if (!EndsCell(c)) {
    throw file_.Problem(
        std::format("line {} has text after a closing quote; {}", last_line_, kRemedy));
  }
  return c;
}

void CsvTokenizer::FinishLine(int c) {
  if (c == '\r' && text_.sgetc() == '\n') text_.sbumpc();
}

bool IsBlankCell(const Field& cell) { return Trimmed(cell.text).empty(); }

CsvReader::CsvReader(const InputFile& file, const CsvDialect& dialect)
    : file_(file), dialect_(dialect), tokenizer_(file, dialect) {}

const Field* CsvReader::Next() {
  auto& cells = row_.children;
  const size_t width = dialect_.names.size();
  while (true) {
    if (!tokenizer_.Next(cells)) return nullptr;
    if (cells.size() == 1 && width > 1 && IsBlankCell(cells[0])) continue;
    if (std::ranges::count(cells, Field::Kind::kNull, &Field::kind) < std::ssize(cells)) break;
    ++empty_rows_;
  }

  while (cells.size() > width && IsBlankCell(cells.back())) cells.pop_back();
  if (cells.size() > width || cells.size() < dialect_.required_cells) {
    throw file_.Problem(std::format(
        "line {} has {} where the first row has {}; mend the line, or pass --delimiter or --skip",
        line(), Counted(std::ssize(cells), "field"), width));
  }
  cells.resize(width);
  for (size_t i = 0; i < width; ++i) {
    if (cells[i].name.empty()) cells[i].name = dialect_.names[i];
    if (cells[i].text == dialect_.null_text) cells[i].kind = Field::Kind::kNull;
  }
  total_line_ = NamesATotal(cells[0]) ? std::optional(line()) : std::nullopt;
  return &row_;
}

}  // namespace lochan::cli
