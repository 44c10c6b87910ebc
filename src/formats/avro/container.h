#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "formats/avro/decoder.h"

// Avro's object container files.
namespace lochan::formats::avro {

struct Limits {
  size_t header_bytes = size_t{16} << 20U;
  // These two after decompression. Some writers put a whole file in one block.
  size_t block_bytes = size_t{256} << 20U;
  size_t file_bytes = size_t{1} << 30U;
  int64_t records = 2'000'000;
};

using Header = std::map<std::string, std::string>;

// A file that is damaged or beyond the limits is kInvalid, with a message that goes on from the
// file's name. An unknown codec is kUnsupported.
class ContainerReader {
 public:
  // `bytes` must outlive it.
  explicit ContainerReader(std::string_view bytes, const Limits& limits = {});

  const Header& header() const { return header_; }
  // Call it once. `take` must decode one value.
  void ForEachRecord(const std::function<void(Decoder&, const Node&)>& take);

 private:
  std::string Unpack(std::string_view block, size_t most_bytes);

  Limits limits_;
  Decoder file_;
  Header header_;
  std::string_view marker_;
};

class Encoder {
 public:
  void Long(int64_t number);
  void Bytes(std::string_view bytes);
  void Raw(std::string_view bytes) { bytes_ += bytes; }
  // The branch of a union of null and one other type. Gives its argument.
  bool Present(bool is_present);

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// The same arguments give the same bytes.
std::string WriteContainer(std::string_view schema, Header header, int64_t count,
                           const Encoder& records);

}  // namespace lochan::formats::avro
