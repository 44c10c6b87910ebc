#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/error.h"

// The pieces of which our binary formats are made: numbers of fixed width, little-endian, and texts
// after their length.
namespace lochan::stream {

static_assert(std::endian::native == std::endian::little);

template <typename T>
concept Plain = std::has_unique_object_representations_v<T> || std::is_floating_point_v<T>;

template <Plain T>
void Put(std::string& out, const T& value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

template <Plain T>
void PutIfAny(std::string& out, const std::optional<T>& value) {
  Put(out, value.has_value());
  if (value) Put(out, *value);
}

inline void PutText(std::string& out, std::string_view text) {
  Check(text.size() <= UINT32_MAX);
  Put(out, static_cast<uint32_t>(text.size()));
  out += text;
}

// The caller knows that there is such an element.
template <Plain T>
T ElementAt(std::string_view array, size_t index) {
  T value;
  std::memcpy(static_cast<void*>(&value), array.data() + (index * sizeof(T)), sizeof(T));
  return value;
}

// Takes pieces from the left. Bytes that end too soon are kCorrupt.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  static void Require(bool is_well_formed) {
    if (!is_well_formed) throw Error(ErrorKind::kCorrupt, "A record of the stream is malformed");
  }

  std::string_view Bytes(size_t count) {
    Require(count <= rest_.size());
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  template <Plain T>
  T Get() {
    return ElementAt<T>(Bytes(sizeof(T)), 0);
  }
  template <Plain T>
  std::optional<T> GetIfAny() {
    return Get<uint8_t>() != 0 ? std::optional(Get<T>()) : std::nullopt;
  }
  std::string_view Text() { return Bytes(Get<uint32_t>()); }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace lochan::stream
