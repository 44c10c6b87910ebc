#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lochan::server {

// A format that is made from the text of each value. Each call appends to `out`.
class RowWriter {
 public:
  struct Heading {
    std::string name;
    std::string type;
    bool is_numeric = false;
  };
  using Row = std::span<const std::optional<std::string_view>>;

  virtual ~RowWriter() = default;

  // Before the rest, if the one row is the count of a statement that gave none.
  virtual void NoteCountOfChanges() {}
  virtual void Begin(const std::vector<Heading>& headings, std::string& out) = 0;
  virtual void Add(Row row, std::string& out) = 0;
  virtual void Finish(std::string& /*out*/) {}
};

}  // namespace lochan::server
