#include "formats/avro/decoder.h"

#include "core/error.h"

namespace lochan::formats::avro {
namespace {

[[noreturn]] void FailAsMistyped() {
  throw Error(ErrorKind::kInvalid, "a field has another type than the format gives it");
}

template <typename Number>
std::string LittleEndianBytes(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

}  // namespace

std::string_view Decoder::Take(int64_t count) {
  if (count < 0 || count > std::ssize(rest_)) throw Error(ErrorKind::kInvalid, "it is cut short");
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

int64_t Decoder::RawLong() {
  uint64_t folded = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(Take(1)[0]);
    folded |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return static_cast<int64_t>((folded >> 1U) ^ (0 - (folded & 1U)));
  }
  throw Error(ErrorKind::kInvalid, "it has a number of over 64 bits");
}

// A negative count has the block's size after it.
int64_t Decoder::BlockCount() {
  const int64_t count = RawLong();
  if (count >= 0) return count;
  RawLong();
  return count == INT64_MIN ? INT64_MAX : -count;
}

const Node& Decoder::Branch(const Node& type) {
  if (--steps_left_ < 0) throw Error(ErrorKind::kInvalid, "it has far more values than bytes");
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): nodes belong to the schema.
  if (type.kind != Node::Kind::kUnion) return type;
  const int64_t branch = RawLong();
  if (branch < 0 || branch >= std::ssize(type.parts))
    throw Error(ErrorKind::kInvalid, "a value is of no branch of its union");
  return *type.parts[branch].type;
}

const Node* Decoder::Expect(const Node& type, Node::Kind kind) {
  const Node& own = Branch(type);
  if (own.kind == Node::Kind::kNull) return nullptr;
  if (own.kind != kind && (kind != Node::Kind::kLong || own.kind != Node::Kind::kInt))
    FailAsMistyped();
  return &own;
}

std::optional<int64_t> Decoder::Integer(const Node& type) {
  return Expect(type, Node::Kind::kLong) != nullptr ? std::optional(RawLong()) : std::nullopt;
}

std::optional<std::string_view> Decoder::Bytes(const Node& type) {
  return Expect(type, Node::Kind::kBytes) != nullptr ? std::optional(RawBytes()) : std::nullopt;
}

std::optional<std::string> Decoder::Primitive(const Node& type) {
  using enum Node::Kind;
  switch (const Node& own = Branch(type); own.kind) {
    case kNull:
      return std::nullopt;
    case kBoolean:
      return std::string(Take(1));
    case kInt:
      return LittleEndianBytes(static_cast<int32_t>(RawLong()));
    case kLong:
      return LittleEndianBytes(RawLong());
    case kFloat:
      return std::string(Take(sizeof(float)));
    case kDouble:
      return std::string(Take(sizeof(double)));
    case kBytes:
      return std::string(RawBytes());
    case kFixed:
      return std::string(Take(own.size));
    default:
      FailAsMistyped();
  }
}

void Decoder::Skip(const Node& type) {
  using enum Node::Kind;
  switch (const Node& own = Branch(type); own.kind) {
    case kRecord:
      for (const Node::Part& field : own.parts) Skip(*field.type);
      return;
    case kArray:
    case kMap:
      return Items([&] {
        if (own.kind == kMap) RawBytes();
        Skip(*own.parts[0].type);
      });
    case kBytes:
      RawBytes();
      return;
    default:
      Primitive(own);
  }
}

}  // namespace lochan::formats::avro
