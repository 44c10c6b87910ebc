#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

namespace lochan::formats::avro {

// A type, as far as that decides how values are encoded.
struct Node {
  enum class Kind : uint8_t {
    kNull,
    kBoolean,
    kInt,  // An enum too.
    kLong,
    kFloat,
    kDouble,
    kBytes,  // A string too.
    kFixed,
    kRecord,
    kArray,
    kMap,
    kUnion,
  };
  struct Part {
    const Node* type = nullptr;
    int64_t field_id = -1;  // Iceberg's, of a record's field.
  };

  Kind kind = Kind::kNull;
  int64_t size = 0;         // Of kFixed.
  std::vector<Part> parts;  // A record's fields, a union's branches, or the one type of the items.
  int depth = 1;
};

class WriterSchema {
 public:
  static constexpr int kDeepest = 32;

  // One that is malformed, recursive or deeper is kInvalid.
  explicit WriterSchema(std::string_view json);
  WriterSchema(const WriterSchema&) = delete;
  WriterSchema& operator=(const WriterSchema&) = delete;

  const Node& root() const { return *root_; }

 private:
  std::deque<Node> nodes_;
  const Node* root_;
};

}  // namespace lochan::formats::avro
