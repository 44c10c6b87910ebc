#include "cli/import/csv_dialect.h"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <set>
#include <span>
#include <utility>

#include "cli/import/ascii.h"
#include "cli/import/moment.h"
#include "cli/import/number.h"
#include "cli/interrupt.h"

namespace lochan::cli {
namespace {

constexpr size_t kSampleRows = 200;
// A tie goes to the first, as the one least likely to be part of a value.
constexpr std::string_view kDelimiters = "\t;,|";

struct SampleRow {
  std::vector<Field> cells;
  size_t first_line = 0;
  size_t last_line = 0;

  size_t Filled() const { return cells.size() - std::ranges::count_if(cells, IsBlankCell); }

  // A spreadsheet pads a title with empty cells.
  bool IsTitle() const {
    return cells[0].text.starts_with('#') || (Filled() == 1 && !IsBlankCell(cells[0]));
  }

  bool IsSpaced() const {
    return std::ranges::all_of(cells | std::views::drop(1),
                               [](const Field& cell) { return cell.text.starts_with(' '); });
  }

  // As the upper of two header rows has.
  bool HasGaps() const {
    const auto gap = std::find_if(cells.begin() + 1, cells.end(), IsBlankCell);
    return !std::all_of(gap, cells.end(), IsBlankCell);
  }

  bool LooksLikeData() const {
    return std::ranges::any_of(cells, [](const Field& cell) {
      return ParseNumber(Trimmed(cell.text), DecimalMark::kPoint) ||
             ParseMoment(Trimmed(cell.text), DateOrder::kDayFirst);
    });
  }
};

// The first rows that have a value, up to any that is malformed in this dialect.
std::vector<SampleRow> Sample(const InputFile& file, const CsvDialect& dialect) {
  CsvTokenizer tokenizer(file, dialect);
  std::vector<SampleRow> rows;
  try {
    for (std::vector<Field> cells; rows.size() < kSampleRows && tokenizer.Next(cells);) {
      SampleRow row{cells, tokenizer.first_line(), tokenizer.last_line()};
      if (row.Filled() > 0) rows.push_back(std::move(row));
    }
  } catch (const Error&) {
    ThrowIfInterrupted();  // Anything else is met again when the file is read.
  }
  return rows;
}

// How many rows have the commonest number of cells, and that number.
std::pair<size_t, size_t> CommonestWidth(const std::vector<SampleRow>& rows) {
  std::map<size_t, size_t> counts;
  std::pair<size_t, size_t> best;
  for (const auto& row : rows)
    best = std::max(best, {++counts[row.cells.size()], row.cells.size()});
  return best;
}

char NamedDelimiter(const std::string& name) {
  if (name == "tab" || name == "\\t") return '\t';
  if (name.size() != 1 || name.find_first_of("\"\r\n") == 0) {
    throw Error(ErrorKind::kInvalid, "--delimiter takes one ASCII character, or the word tab");
  }
  return name[0];
}

// Excel may name the delimiter on a line of its own, as in sep=;
std::optional<char> DeclaredDelimiter(const InputFile& file, const std::string& encoding) {
  std::string head(6, '\0');
  TextStream(file, encoding).sgetn(head.data(), std::ssize(head));
  if (!head.starts_with("sep=") || (head[5] != '\r' && head[5] != '\n')) return std::nullopt;
  return head[4];
}

char LikeliestDelimiter(const InputFile& file, CsvDialect dialect) {
  char best = file.Extension() == "tsv" ? '\t' : ',';
  std::pair<size_t, size_t> best_score;
  for (const char delimiter : kDelimiters) {
    dialect.delimiter = delimiter;
    const auto score = CommonestWidth(Sample(file, dialect));
    if (score.second > 1 && score > best_score) {
      best = delimiter;
      best_score = score;
    }
  }
  return best;
}

// The first row, unless it is plainly part of a preamble.
size_t HeaderIndex(const std::vector<SampleRow>& rows) {
  const size_t width = CommonestWidth(rows).second;
  const auto header = std::ranges::find_if(rows, [&](const SampleRow& row) {
    return row.cells.size() == width && (row.Filled() == width || !row.IsTitle());
  });
  if (header == rows.begin() || header == rows.end() || header->LooksLikeData()) return 0;
  const bool set_apart = header->first_line > header[-1].last_line + 1;
  const bool titles = std::ranges::all_of(rows.begin(), header, &SampleRow::IsTitle);
  return set_apart || titles ? header - rows.begin() : 0;
}

void NameColumns(std::span<const Field> header, CsvDialect& dialect) {
  std::set<std::string> taken;
  for (size_t i = 0; i < header.size(); ++i) {
    std::string wanted(Trimmed(header[i].text));
    if (wanted.empty()) {
      wanted = std::format("column{}", i + 1);
    } else {
      dialect.required_cells = i + 1;
    }
    std::string name = wanted;
    for (int n = 2; !taken.insert(Lowered(name)).second; ++n)
      name = std::format("{}_{}", wanted, n);
    dialect.names.push_back(name);
  }
}

}  // namespace

CsvDialect DetectDialect(InputFile& file, const std::string& encoding, const TextOptions& options) {
  const auto declared = DeclaredDelimiter(file, encoding);
  CsvDialect dialect{.encoding = encoding,
                     .has_quotes = !options.no_quotes,
                     .null_text = options.null_text,
                     .lines_before_data = options.skip_lines.value_or(declared ? 1 : 0)};
  if (!options.delimiter.empty()) {
    dialect.delimiter = NamedDelimiter(options.delimiter);
  } else {
    dialect.delimiter = declared ? *declared : LikeliestDelimiter(file, dialect);
  }

  const auto rows = Sample(file, dialect);
  if (rows.empty()) {
    CsvTokenizer tokenizer(file, dialect);
    for (std::vector<Field> cells; tokenizer.Next(cells);) {  // Throws what stopped the sample.
    }
    throw file.Problem("it is empty; a CSV file needs at least a header");
  }
  if (options.no_header) {
    NameColumns(std::vector<Field>(rows[0].cells.size()), dialect);
    dialect.required_cells = dialect.names.size();
    return dialect;
  }

  const size_t index = options.skip_lines ? 0 : HeaderIndex(rows);
  const auto& header = rows[index];
  if (index > 0) {
    file.Note(
        std::format("took line {} for the header, and passed over what comes before it; if "
                    "that is wrong, pass --skip or --delimiter",
                    header.first_line));
  } else if (header.LooksLikeData() || header.HasGaps()) {
    file.Note(std::format("took line {} for the header; if it is not, pass --no-header or --skip",
                          header.first_line));
  }
  NameColumns(header.cells, dialect);
  dialect.is_spaced = header.IsSpaced();
  dialect.lines_before_data = header.last_line;
  return dialect;
}

}  // namespace lochan::cli
