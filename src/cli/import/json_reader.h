#pragma once

#include <istream>
#include <string>

#include "cli/import/record.h"
#include "cli/import/text_stream.h"

namespace lochan::cli {

// Reads an array of objects, or objects one after another as in NDJSON, a row at a time. Numbers
// keep their spelling, so that none passes through a double on its way.
class JsonReader : public RecordReader {
 public:
  // Keeps the reference.
  JsonReader(const InputFile& file, const std::string& encoding);

  const Field* Next() override;
  size_t line() const override { return line_; }

 private:
  bool SeekRow();
  int Peek();
  Error Malformed(std::string_view cause);

  const InputFile& file_;
  TextStream text_;
  std::istream stream_{&text_};
  bool in_array_ = false;
  size_t line_ = 0;
  Field row_;
};

// Writes a field as JSON again.
void AppendFieldAsJson(const Field& field, std::string& out);

}  // namespace lochan::cli
