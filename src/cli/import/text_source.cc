// CSV and JSON, in two passes: one over every value to find the types, and one to load.

#include <format>
#include <optional>
#include <set>
#include <utility>

#include "cli/import/csv_dialect.h"
#include "cli/import/insert_sql.h"
#include "cli/import/json_reader.h"
#include "cli/import/profile.h"
#include "cli/import/source.h"
#include "cli/import/text_batches.h"
#include "cli/terminal.h"

namespace lochan::cli {
namespace {

bool IsJson(const InputFile& file, const std::string& encoding) {
  const std::string extension = file.Extension();
  if (extension == "json" || extension == "jsonl" || extension == "ndjson") return true;
  if (extension == "csv" || extension == "tsv") return false;
  TextStream text(file, encoding);
  char first = 0;
  std::istream(&text) >> first;
  return first == '{' || first == '[';
}

// How a column's values travel to the lake, where they are cast from text.
enum class Spelling { kAsIs, kRespelled, kJson, kCastableJson };

struct TextColumn {
  size_t member = 0;  // In the rows' profile.
  ResultColumn shape;
  Reading reading;
  Spelling spelling = Spelling::kAsIs;
};

class TextSource : public Source {
 public:
  TextSource(InputFile& file, const TextOptions& options)
      : file_(file), encoding_(options.encoding.empty() ? DetectEncoding(file) : options.encoding) {
    if (IsJson(file, encoding_)) {
      JsonReader reader(file, encoding_);
      ProfileRows(reader);
      DecideColumns({.date_order = options.conventions.date_order});
      return;
    }
    dialect_ = DetectDialect(file, encoding_, options);
    for (size_t i = 0; i < dialect_->names.size(); ++i) rows_.MemberIndex(dialect_->names[i], i);
    CsvReader reader(file, *dialect_);
    ProfileRows(reader);
    if (const auto empty = static_cast<int64_t>(reader.empty_rows())) {
      file.Note(std::format("passed over {} with no values", Counted(empty, "row")));
    }
    if (const auto line = reader.total_line()) {
      file.Note(std::format("line {} looks like a total, and was loaded as a row", *line));
    }
    DecideColumns(options.conventions);
  }

  std::vector<ResultColumn> Columns(Connection&) override {
    std::vector<ResultColumn> shapes;
    shapes.reserve(columns_.size());
    for (const auto& column : columns_) shapes.push_back(column.shape);
    return shapes;
  }

  void ExplainTextColumns() override {
    for (const auto& column : columns_) {
      const auto& scalars = rows_.members()[column.member].scalars();
      const auto reason = column.reading.doubt.empty() ? scalars.Spoiler() : column.reading.doubt;
      if (reason.empty() || column.shape.type != "VARCHAR") continue;
      file_.Note(
          std::format("kept column {} as text, since {}", QuoteName(column.shape.name), reason));
    }
  }

  int64_t Insert(Connection& connection, const TableName& table,
                 const std::vector<ResultColumn>& targets) override {
    if (columns_.empty()) return 0;
    std::vector<std::string> names;
    std::vector<ColumnCopy> copies;
    std::vector<std::optional<size_t>> column_of_member(rows_.members().size());
    for (size_t i = 0; i < columns_.size(); ++i) {
      names.push_back(std::format("c{}", i));
      copies.push_back(PlanCopy(columns_[i], names[i], targets[i]));
      column_of_member[columns_[i].member] = i;
    }

    const auto reader = OpenReader();
    auto stream = StreamOfText(names, [&](std::vector<std::optional<std::string>>& values) {
      const Field* row = reader->Next();
      for (size_t i = 0; row != nullptr && i < row->children.size(); ++i) {
        const auto& field = row->children[i];
        const size_t member = rows_.MemberIndex(field.name, i);
        if (member >= column_of_member.size()) throw file_.Problem("it changed while being read");
        if (const auto column = column_of_member[member]) {
          values[*column] = Spell(columns_[*column], field);
        }
      }
      return row != nullptr;
    });
    return connection.ExecuteOver(&stream, ExactInsertSql(table, copies, "arrow_input"));
  }

 private:
  std::unique_ptr<RecordReader> OpenReader() const {
    if (dialect_) return std::make_unique<CsvReader>(file_, *dialect_);
    return std::make_unique<JsonReader>(file_, encoding_);
  }

  void ProfileRows(RecordReader& reader) {
    while (const Field* row = reader.Next()) {
      rows_.Add(*row, reader.line());
      if (rows_.form() != Profile::Form::kStruct) {
        throw file_.Problem(
            std::format("the keys of the row on line {} cannot be columns: one is "
                        "empty or repeated, or there are too many; rename or nest them",
                        reader.line()));
      }
    }
  }

  // What the columns that leave no doubt show, where they agree.
  Conventions Hints(const Conventions& told) const {
    std::set<DecimalMark> marks;
    std::set<DateOrder> orders;
    for (const auto& member : rows_.members()) {
      const auto shown = member.scalars().Decide(told, {}, Delimiter()).conventions;
      if (shown.decimal_mark) marks.insert(*shown.decimal_mark);
      if (shown.date_order) orders.insert(*shown.date_order);
    }
    Conventions hints;
    if (marks.size() == 1) hints.decimal_mark = *marks.begin();
    if (orders.size() == 1) hints.date_order = *orders.begin();
    return hints;
  }

  char Delimiter() const { return dialect_ ? dialect_->delimiter : '\0'; }

  void DecideColumns(const Conventions& told) {
    const Conventions hints = Hints(told);
    for (size_t i = 0; i < rows_.members().size(); ++i) {
      const auto& member = rows_.members()[i];
      const bool is_nested = member.is_nested();
      const bool is_empty = !is_nested && member.scalars().empty();
      if (dialect_ && i >= dialect_->required_cells && is_empty) continue;  // A trailing delimiter.

      TextColumn column{.member = i, .shape = {.name = member.name()}};
      if (is_nested) {
        column.shape.type = member.NestedType();
      } else if (!is_empty) {
        column.reading = member.scalars().Decide(told, hints, Delimiter());
        column.shape.type = column.reading.type;
        column.shape.is_numeric = column.reading.kind == Reading::Kind::kNumber;
      }
      columns_.push_back(std::move(column));
    }
  }

  // Also settles the column's spelling.
  ColumnCopy PlanCopy(TextColumn& column, const std::string& name, const ResultColumn& target) {
    const auto& profile = rows_.members()[column.member];
    const bool is_nested = profile.is_nested();
    const auto& doubt = column.reading.doubt;
    ColumnCopy unchecked{.value = name, .target = target};

    if (target.type == "VARCHAR" || target.type == "JSON") {
      const bool as_json = is_nested || (!dialect_ && target.type == "JSON");
      column.spelling = as_json ? Spelling::kJson : Spelling::kAsIs;
      return unchecked;
    }
    if (is_nested) {
      column.spelling = Spelling::kCastableJson;
      return {std::format("CAST(CAST({} AS JSON) AS {})", name, column.shape.type), column.shape,
              target};
    }
    if (!doubt.empty()) {
      throw Error(ErrorKind::kInvalid, std::format("column {} can be read in two ways: {}",
                                                   QuoteName(target.name), doubt));
    }
    column.spelling = Spelling::kRespelled;
    if (column.reading.kind != Reading::Kind::kText) return {name, column.shape, target};

    const auto& example = profile.scalars().first_non_number();
    if (dialect_ && target.is_numeric && !example.empty()) {
      throw Error(ErrorKind::kInvalid,
                  std::format("column {} is {}, but {}; mend the value, or import into a new table",
                              QuoteName(target.name), target.type, example));
    }
    // The casts to these round or cut. Those to a UUID, an INTERVAL and so on only respell.
    return target.is_numeric || target.type == "DATE" ? ColumnCopy{name, column.shape, target}
                                                      : unchecked;
  }

  std::optional<std::string> Spell(const TextColumn& column, const Field& field) const {
    if (field.kind == Field::Kind::kNull) return std::nullopt;
    if (column.spelling == Spelling::kAsIs) return field.text;
    if (column.spelling == Spelling::kRespelled) return column.reading.Respell(field.text);
    std::string json;
    if (column.spelling == Spelling::kJson) {
      AppendFieldAsJson(field, json);
    } else {
      rows_.members()[column.member].AppendCastable(field, json);
    }
    return json;
  }

  InputFile& file_;
  std::string encoding_;
  std::optional<CsvDialect> dialect_;  // Empty for JSON.
  Profile rows_;
  std::vector<TextColumn> columns_;
};

}  // namespace

std::unique_ptr<Source> OpenText(InputFile& file, const TextOptions& options) {
  return std::make_unique<TextSource>(file, options);
}

}  // namespace lochan::cli
