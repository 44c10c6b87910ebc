#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/avro/schema.h"

namespace lochan::formats::avro {

// Takes values from the front of some bytes, in time that is linear in those. Each method goes by
// the writer's type, and looks through a union. What does not fit is kInvalid.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes)
      : rest_(bytes), steps_left_((kStepsPerByte * std::ssize(bytes)) + kStepsPerByte) {}

  // These are empty for a null.
  std::optional<int64_t> Integer(const Node& type);
  std::optional<std::string_view> Bytes(const Node& type);
  // Any value that is not nested. A number comes as its little-endian bytes.
  std::optional<std::string> Primitive(const Node& type);

  // `take(field_id, type)` must decode or skip each field.
  template <typename Take>
  void Record(const Node& type, const Take& take) {
    if (const Node* record = Expect(type, Node::Kind::kRecord)) {
      for (const Node::Part& field : record->parts) take(field.field_id, *field.type);
    }
  }
  // And `take(type)` each item.
  template <typename Take>
  void Array(const Node& type, const Take& take) {
    if (const Node* array = Expect(type, Node::Kind::kArray))
      Items([&] { take(*array->parts[0].type); });
  }
  void Skip(const Node& type);

  // What the container is made of.
  int64_t RawLong();
  std::string_view RawBytes() { return Take(RawLong()); }
  std::string_view Take(int64_t count);
  template <typename TakeItem>
  void Items(const TakeItem& take) {
    for (int64_t count = BlockCount(); count > 0; count = BlockCount()) {
      while (count-- > 0) take();
    }
  }
  bool is_done() const { return rest_.empty(); }

 private:
  // A null or an empty record takes a step, but no byte.
  static constexpr int64_t kStepsPerByte = 16;

  const Node& Branch(const Node& type);
  // Null for a null.
  const Node* Expect(const Node& type, Node::Kind kind);
  int64_t BlockCount();

  std::string_view rest_;
  int64_t steps_left_;
};

}  // namespace lochan::formats::avro
