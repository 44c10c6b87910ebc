#include "tabular/xlsx_writer.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/calendar.h"
#include "tabular/ascii.h"
#include "tabular/moment.h"

namespace lochan::tabular {
namespace {

constexpr size_t kSheetRows = 1'048'576;
constexpr size_t kSheetColumns = 16'384;
constexpr size_t kCellCharacters = 32'767;
constexpr size_t kExactDigits = 15;

constexpr const char* kXmlStart = R"(<?xml version="1.0" encoding="UTF-8" standalone="yes"?>)";
constexpr const char* kSheetSpace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
constexpr const char* kRelationSpace =
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

// In the order of the styles below.
enum class CellStyle : uint8_t { kPlain, kHeader, kDate, kTimestamp, kQuoted };
constexpr const char* kStyles =
    R"(<numFmts count="2"><numFmt numFmtId="164" formatCode="yyyy\-mm\-dd"/>)"
    R"(<numFmt numFmtId="165" formatCode="yyyy\-mm\-dd\ hh:mm:ss"/></numFmts>)"
    R"(<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>)"
    R"(<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>)"
    R"(<fills count="2"><fill><patternFill patternType="none"/></fill>)"
    R"(<fill><patternFill patternType="gray125"/></fill></fills>)"
    R"(<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>)"
    R"(<cellXfs count="5"><xf/><xf fontId="1" applyFont="1" quotePrefix="1"/>)"
    R"(<xf numFmtId="164" applyNumberFormat="1"/><xf numFmtId="165" applyNumberFormat="1"/>)"
    R"(<xf quotePrefix="1"/></cellXfs>)"
    R"(<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>)";

std::string Relations(
    std::initializer_list<std::pair<const char*, const char*>> kinds_and_targets) {
  std::string xml =
      R"(<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">)";
  for (const auto& [kind, target] : kinds_and_targets)
    xml += std::format(R"(<Relationship Id="{0}" Type="{1}/{0}" Target="{2}"/>)", kind,
                       kRelationSpace, target);
  return xml + "</Relationships>";
}

std::string ContentTypes() {
  std::string xml =
      R"(<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">)"
      R"(<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>)";
  for (const auto& [part, kind] : {std::pair{"workbook", "sheet.main"},
                                   {"styles", "styles"},
                                   {"worksheets/sheet1", "worksheet"}}) {
    xml += std::format(R"(<Override PartName="/xl/{}.xml" ContentType="application/)"
                       R"(vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"/>)",
                       part, kind);
  }
  return xml + "</Types>";
}

void AppendEscaped(std::string_view text, std::string& xml) {
  for (; !text.empty(); text.remove_prefix(1)) {
    const char c = text[0];
    if (c == '&' || c == '<' || c == '>' || c == '\r') {
      xml += std::format("&#{};", int{c});
    } else if (text.starts_with("\uFFFE") || text.starts_with("\uFFFF")) {  // XML has neither.
      xml += text[2] == '\xBE' ? "_xFFFE_" : "_xFFFF_";
      text.remove_prefix(2);
    } else if ((static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\n') ||
               (text.starts_with("_x") && text.size() > 6 && text[6] == '_')) {
      xml += std::format("_x{:04X}_", int{c});
    } else {
      xml += c;
    }
  }
}

bool IsSheetNumber(XlsxWriter::Kind kind, std::string_view text) {
  if (kind == XlsxWriter::Kind::kFloat) return IsDigit(text.back());
  if (kind != XlsxWriter::Kind::kExactNumber) return false;
  const size_t first = text.find_first_of("123456789");
  return first == std::string_view::npos ||
         std::cmp_less_equal(
             std::ranges::count_if(text.substr(first, text.find_last_of("123456789") + 1 - first),
                                   IsDigit),
             kExactDigits);
}

// Spreadsheets keep milliseconds, and disagree about days before March 1900.
std::optional<double> SerialOf(std::string_view text) {
  using std::chrono::year;
  constexpr size_t kDateBytes = 10;
  const auto moment = ParseMoment(text, DateOrder::kDayFirst);
  const auto instant =
      moment ? ParseInstant(moment->text + (text.size() == kDateBytes ? " 00:00:00+00" : "+00"))
             : std::nullopt;
  if (!instant || moment->shape.has_nanoseconds ||
      instant->time_since_epoch().count() % 1000 != 0 ||
      *instant < std::chrono::sys_days(year(1900) / 3 / 1))
    return std::nullopt;
  return std::chrono::duration<double, std::chrono::days::period>(
             *instant - std::chrono::sys_days(year(1899) / 12 / 30))
      .count();
}

}  // namespace

XlsxWriter::Kind XlsxWriter::KindOf(std::string_view type, bool is_numeric) {
  if (is_numeric) return type == "FLOAT" || type == "DOUBLE" ? Kind::kFloat : Kind::kExactNumber;
  if (type == "BOOLEAN") return Kind::kBoolean;
  if (type == "DATE") return Kind::kDate;
  return type.starts_with("TIMESTAMP") && type.find_first_of(" [") == std::string_view::npos
             ? Kind::kTimestamp
             : Kind::kText;
}

XlsxWriter::XlsxWriter(std::function<void(std::string_view)> write, std::vector<Column> columns)
    : zip_(std::move(write)), columns_(std::move(columns)) {
  if (columns_.size() > kSheetColumns)
    throw Error(ErrorKind::kInvalid, "A sheet holds at most {} columns", kSheetColumns);
  const auto add = [&](const char* member, const std::string& xml) {
    zip_.BeginMember(member);
    zip_.Write(kXmlStart + xml);
  };
  add("[Content_Types].xml", ContentTypes());
  add("_rels/.rels", Relations({{"officeDocument", "xl/workbook.xml"}}));
  add("xl/workbook.xml",
      std::format(R"(<workbook xmlns="{}" xmlns:r="{}"><sheets>)"
                  R"(<sheet name="Sheet1" sheetId="1" r:id="worksheet"/></sheets></workbook>)",
                  kSheetSpace, kRelationSpace));
  add("xl/_rels/workbook.xml.rels",
      Relations({{"worksheet", "worksheets/sheet1.xml"}, {"styles", "styles.xml"}}));
  add("xl/styles.xml",
      std::format(R"(<styleSheet xmlns="{}">{}</styleSheet>)", kSheetSpace, kStyles));
  add("xl/worksheets/sheet1.xml",
      std::format(R"(<worksheet xmlns="{}"><sheetViews><sheetView workbookViewId="0">)"
                  R"(<pane ySplit="1" topLeftCell="A2" state="frozen"/></sheetView></sheetViews>)"
                  R"(<cols><col min="1" max="{}" width="20" customWidth="1"/></cols><sheetData>)",
                  kSheetSpace, columns_.size()));
  std::vector<std::optional<std::string_view>> header;
  for (const Column& column : columns_) {
    header.emplace_back(column.name);
    std::string& letters = letters_.emplace_back();
    for (size_t n = letters_.size(); n > 0; n = (n - 1) / 26)
      letters.insert(0, 1, static_cast<char>('A' + ((n - 1) % 26)));
  }
  AddRow(header);
}

void XlsxWriter::AddCell(size_t column, Kind kind, std::string_view text) {
  const auto begin = [&](CellStyle style, const char* type) {
    std::format_to(std::back_inserter(xml_), R"(<c r="{}{}" s="{}" t="{}">)", letters_[column],
                   rows_, static_cast<int>(style), type);
  };
  const auto value = [&](CellStyle style, const char* type, const auto& stored) {
    begin(style, type);
    std::format_to(std::back_inserter(xml_), "<v>{}</v></c>", stored);
  };
  if (kind == Kind::kBoolean) return value(CellStyle::kPlain, "b", text == "true" ? 1 : 0);
  if (IsSheetNumber(kind, text)) return value(CellStyle::kPlain, "n", text);
  if (const auto serial =
          kind == Kind::kDate || kind == Kind::kTimestamp ? SerialOf(text) : std::nullopt)
    return value(kind == Kind::kDate ? CellStyle::kDate : CellStyle::kTimestamp, "n", *serial);

  size_t units = 0;  // Of UTF-16.
  for (const unsigned char c : text) units += c >= 0xF0 ? 2 : (c & 0xC0U) != 0x80 ? 1 : 0;
  if (units > kCellCharacters) {
    throw Error(ErrorKind::kInvalid,
                "Row {} has {} characters in column \"{}\", and a cell holds {}. Export it as CSV",
                rows_ - 1, units, columns_[column].name, kCellCharacters);
  }
  // With the quote prefix it stays text even after it has been edited.
  begin(rows_ == 1                        ? CellStyle::kHeader
        : text.find_first_of("=+-@") == 0 ? CellStyle::kQuoted
                                          : CellStyle::kPlain,
        "inlineStr");
  xml_ += R"(<is><t xml:space="preserve">)";
  AppendEscaped(text, xml_);
  xml_ += "</t></is></c>";
}

void XlsxWriter::AddRow(std::span<const std::optional<std::string_view>> values) {
  if (++rows_ > kSheetRows)
    throw Error(ErrorKind::kInvalid, "A sheet holds at most {} rows. Export fewer, or as CSV",
                kSheetRows - 1);
  xml_ = std::format(R"(<row r="{}">)", rows_);
  for (size_t i = 0; i < values.size(); ++i) {
    if (const auto& text = values[i])
      AddCell(i, rows_ == 1 ? Kind::kText : columns_[i].kind, *text);
  }
  zip_.Write(xml_ += "</row>");
}

void XlsxWriter::Finish() {
  zip_.Write("</sheetData></worksheet>");
  zip_.Finish();
}

}  // namespace lochan::tabular
