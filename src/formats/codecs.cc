#include "formats/codecs.h"

#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <span>

#include "core/error.h"

namespace lochan::formats {
namespace {

[[noreturn]] void FailToDecompress() {
  throw Error(ErrorKind::kInvalid, "its compressed data is damaged");
}

void CheckPlainSize(size_t bytes, size_t most_bytes) {
  if (bytes > most_bytes)
    throw Error(ErrorKind::kInvalid, "it decompresses to more than {} bytes", most_bytes);
}

// No size that the data states is trusted, so memory grows only with what it gives.
void MakeRoom(std::string& plain, size_t used, size_t most_bytes) {
  constexpr size_t kLeastBytes = 16384;
  CheckPlainSize(used, most_bytes);
  if (used == plain.size()) plain.resize(std::min(std::max(2 * used, kLeastBytes), most_bytes + 1));
}

Bytef* AsZlibBytes(const char* bytes) { return reinterpret_cast<Bytef*>(const_cast<char*>(bytes)); }

std::string InflateAll(std::string_view packed, int window_bits, size_t most_bytes) {
  z_stream stream{.next_in = AsZlibBytes(std::span(packed).data()),
                  .avail_in = static_cast<uInt>(packed.size())};
  if (inflateInit2(&stream, window_bits) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, inflateEnd);
  std::string plain;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    MakeRoom(plain, stream.total_out, most_bytes);
    stream.next_out = AsZlibBytes(plain.data() + stream.total_out);
    stream.avail_out = static_cast<uInt>(plain.size() - stream.total_out);
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) FailToDecompress();
  }
  plain.resize(stream.total_out);
  return plain;
}

std::string DecompressZstd(std::string_view packed, size_t most_bytes) {
  constexpr int kMostWindowBits = 25;
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> stream(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!stream) throw std::bad_alloc();
  ZSTD_DCtx_setParameter(stream.get(), ZSTD_d_windowLogMax, kMostWindowBits);
  ZSTD_inBuffer in{packed.data(), packed.size(), 0};
  ZSTD_outBuffer out{};
  std::string plain;
  for (size_t wanted = 1; wanted != 0 || in.pos < in.size;) {
    MakeRoom(plain, out.pos, most_bytes);
    out = {plain.data(), plain.size(), out.pos};
    wanted = ZSTD_decompressStream(stream.get(), &out, &in);
    if (ZSTD_isError(wanted) != 0 || (wanted != 0 && in.pos == in.size && out.pos < out.size))
      FailToDecompress();
  }
  plain.resize(out.pos);
  return plain;
}

std::string DecompressSnappy(std::string_view packed, size_t most_bytes) {
  size_t size = 0;
  if (!snappy::GetUncompressedLength(packed.data(), packed.size(), &size)) FailToDecompress();
  CheckPlainSize(size, most_bytes);
  std::string plain;
  if (!snappy::IsValidCompressedBuffer(packed.data(), packed.size()) ||
      !snappy::Uncompress(packed.data(), packed.size(), &plain))
    FailToDecompress();
  return plain;
}

}  // namespace

std::string Decompress(Codec codec, std::string_view packed, size_t most_bytes) {
  constexpr int kGzipHeader = 16;
  if (codec == Codec::kSnappy) return DecompressSnappy(packed, most_bytes);
  std::string plain =
      codec == Codec::kZstd
          ? DecompressZstd(packed, most_bytes)
          : InflateAll(packed, codec == Codec::kGzip ? MAX_WBITS + kGzipHeader : -MAX_WBITS,
                       most_bytes);
  CheckPlainSize(plain.size(), most_bytes);
  return plain;
}

std::string Deflate(std::string_view plain) {
  constexpr int kLevel = 3;
  constexpr int kMemoryLevel = 8;
  z_stream stream{.next_in = AsZlibBytes(std::span(plain).data()),
                  .avail_in = static_cast<uInt>(plain.size())};
  if (deflateInit2(&stream, kLevel, Z_DEFLATED, -MAX_WBITS, kMemoryLevel, Z_DEFAULT_STRATEGY) !=
      Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, deflateEnd);
  std::string packed(deflateBound(&stream, plain.size()), '\0');
  stream.next_out = AsZlibBytes(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  Check(deflate(&stream, Z_FINISH) == Z_STREAM_END && stream.total_in == plain.size());
  packed.resize(stream.total_out);
  return packed;
}

std::string_view DeflaterVersion() { return zlibVersion(); }

}  // namespace lochan::formats
