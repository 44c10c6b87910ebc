#include "cli/import/json_reader.h"

#include <format>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "cli/json_string.h"

namespace lochan::cli {
namespace {

// What walks a row recurses, here and in DuckDB.
constexpr size_t kMaxJsonDepth = 200;

class FieldBuilder : public nlohmann::json::json_sax_t {
 public:
  explicit FieldBuilder(Field& root) : root_(root) {}

  const std::string& problem() const { return problem_; }

  bool null() override { return Scalar(Field::Kind::kNull, ""); }
  bool boolean(bool value) override { return Literal(value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return Literal(std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return Literal(std::to_string(value)); }
  bool number_float(double, const std::string& spelling) override { return Literal(spelling); }
  bool string(std::string& text) override { return Scalar(Field::Kind::kString, std::move(text)); }
  bool binary(binary_t&) override { return false; }
  bool start_object(size_t) override { return Open(Field::Kind::kObject); }
  bool start_array(size_t) override { return Open(Field::Kind::kList); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool key(std::string& name) override {
    name_ = std::move(name);
    return true;
  }

  bool parse_error(size_t, const std::string&, const nlohmann::json::exception& error) override {
    // Drops the library's prefix, whose position counts from the start of the row.
    const std::string_view message = error.what();
    const size_t dash = message.find(" - ");
    problem_ = message.substr(dash != std::string_view::npos ? dash + 3 : message.find(' ') + 1);
    return false;
  }

 private:
  Field& Add(Field::Kind kind) {
    Field& field = open_.empty() ? root_ : open_.back()->children.emplace_back();
    field = {.kind = kind, .name = std::exchange(name_, "")};
    return field;
  }

  bool Scalar(Field::Kind kind, std::string text) {
    Add(kind).text = std::move(text);
    return true;
  }

  bool Literal(std::string text) { return Scalar(Field::Kind::kLiteral, std::move(text)); }

  bool Open(Field::Kind kind) {
    open_.push_back(&Add(kind));
    if (open_.size() > kMaxJsonDepth) problem_ = std::format("nested over {} deep", kMaxJsonDepth);
    return problem_.empty();
  }

  bool Close() {
    open_.pop_back();
    return true;
  }

  Field& root_;
  std::vector<Field*> open_;
  std::string name_;
  std::string problem_;
};

}  // namespace

JsonReader::JsonReader(const InputFile& file, const std::string& encoding)
    : file_(file), text_(file, encoding) {}

const Field* JsonReader::Next() {
  if (!SeekRow()) return nullptr;
  if (Peek() != '{') {
    throw Malformed("expected a row, which is an object such as {\"id\": 1}");
  }
  line_ = text_.Line();
  FieldBuilder builder(row_);
  if (!nlohmann::json::sax_parse(stream_, &builder, nlohmann::json::input_format_t::json,
                                 /*strict=*/false)) {
    throw Malformed(builder.problem());
  }
  return &row_;
}

// Passes the brackets and commas between rows. False at the end of the file.
bool JsonReader::SeekRow() {
  while (true) {
    if (in_array_) {
      const int c = Peek();
      if (c != ',' && c != ']') throw Malformed("expected a comma, or the array's closing bracket");
      text_.sbumpc();
      if (c == ',') return true;
      in_array_ = false;
    }
    if (Peek() != '[') return Peek() != EOF;
    text_.sbumpc();
    in_array_ = true;
    if (Peek() != ']') return true;
  }
}

// The next character that is not white space.
int JsonReader::Peek() {
  int c = text_.sgetc();
  while (c == ' ' || c == '\t' || c == '\r' || c == '\n') c = text_.snextc();
  return c;
}

Error JsonReader::Malformed(std::string_view cause) {
  return file_.Problem(std::format("bad JSON on line {}: {}", text_.Line(), cause));
}

void AppendFieldAsJson(const Field& field, std::string& out) {
  const bool is_object = field.kind == Field::Kind::kObject;
  if (is_object || field.kind == Field::Kind::kList) {
    out += is_object ? '{' : '[';
    for (const auto& child : field.children) {
      if (&child != field.children.data()) out += ',';
      if (is_object) out += JsonString(child.name) + ':';
      AppendFieldAsJson(child, out);
    }
    out += is_object ? '}' : ']';
  } else if (field.kind == Field::Kind::kNull) {
    out += "null";
  } else {
    out += field.kind == Field::Kind::kLiteral ? field.text : JsonString(field.text);
  }
}

}  // namespace lochan::cli
