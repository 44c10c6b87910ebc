#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace lochan::cli {

// A value as a text file spells it. A row is an object.
struct Field {
  enum class Kind {
    kNull,
    kCell,     // From CSV, and so perhaps of any type.
    kString,   // From JSON: text, or a date.
    kLiteral,  // From JSON: a number, true or false.
    kList,
    kObject,
  };

  Kind kind = Kind::kNull;
  std::string name;  // Within an object.
  std::string text;
  std::vector<Field> children;
};

// One pass over a text file's rows.
class RecordReader {
 public:
  virtual ~RecordReader() = default;

  // Null at the end. The row is valid until the next call.
  virtual const Field* Next() = 0;

  // Where the last row began.
  virtual size_t line() const = 0;
};

}  // namespace lochan::cli
