#include "server/row_writers.h"

#include <algorithm>

#include "core/json_writing.h"
#include "core/text.h"
#include "server/events.h"
#include "tabular/xlsx_writer.h"

namespace lochan::server {
namespace {

class Cells final : public RowWriter {
 public:
  void NoteCountOfChanges() override { is_count_ = true; }

  void Begin(const std::vector<Heading>& headings, std::string& out) override {
    std::vector<std::string> columns;
    columns.reserve(headings.size());
    for (const auto& [name, type, is_numeric] : headings) {
      columns.push_back(std::format(R"({{"name":{},"type":{},"numeric":{}}})", JsonOfText(name),
                                    JsonOfText(type), is_numeric));
    }
    out += std::format("{{\"v\":1,\"columns\":[{}],\"is_count\":{}}}\n", Join(columns, ","),
                       is_count_);
  }

  void Add(Row row, std::string& out) override {
    char before = '[';
    for (const auto& text : row) {
      out += std::exchange(before, ',');
      if (text) {
        AppendJsonString(*text, out);
      } else {
        out += "null";
      }
    }
    out += "]\n";
  }

 private:
  bool is_count_ = false;
};

class Sheet final : public RowWriter {
 public:
  void Begin(const std::vector<Heading>& headings, std::string& out) override {
    std::vector<tabular::XlsxWriter::Column> columns;
    columns.reserve(headings.size());
    for (const auto& [name, type, is_numeric] : headings)
      columns.push_back({name, tabular::XlsxWriter::KindOf(type, is_numeric)});
    writer_ = std::make_unique<tabular::XlsxWriter>(
        [this](std::string_view bytes) { written_ += bytes; }, std::move(columns));
    HandOver(out);
  }

  void Add(Row row, std::string& out) override {
    writer_->AddRow(row);
    HandOver(out);
  }

  void Finish(std::string& out) override {
    writer_->Finish();
    HandOver(out);
  }

 private:
  void HandOver(std::string& out) {
    out += written_;
    written_.clear();
  }

  std::string written_;
  std::unique_ptr<tabular::XlsxWriter> writer_;
};

}  // namespace

std::unique_ptr<RowWriter> CellsWriter() { return std::make_unique<Cells>(); }
std::unique_ptr<RowWriter> WorkbookWriter() { return std::make_unique<Sheet>(); }

std::string EndOfCells(const std::vector<std::string>& gaps) {
  std::vector<std::string> texts;
  std::ranges::transform(gaps, std::back_inserter(texts), JsonOfText);
  return std::format("{{\"gaps\":[{}]}}\n", Join(texts, ","));
}

std::string EndOfCells(const Failure& failure) { return failure.ToJson() + '\n'; }

}  // namespace lochan::server
