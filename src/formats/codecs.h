#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lochan::formats {

enum class Codec : uint8_t { kDeflate, kGzip, kSnappy, kZstd };

// Damaged data, or more than `most_bytes` of it, is kInvalid.
std::string Decompress(Codec codec, std::string_view packed, size_t most_bytes);
// Without a header, as Avro has it.
std::string Deflate(std::string_view plain);
// The same bytes are deflated alike for as long as this stays the same.
std::string_view DeflaterVersion();

}  // namespace lochan::formats
