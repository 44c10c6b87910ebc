#include "search/coding.h"

#include <zstd.h>

#include <memory>

namespace lochan::search {

void PutPacked(std::string& out, std::string_view bytes, int level) {
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> kContext(ZSTD_createCCtx(),
                                                                                 ZSTD_freeCCtx);
  if (!kContext) throw std::bad_alloc();
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compressCCtx(kContext.get(), frame.data(), frame.size(), bytes.data(),
                                        bytes.size(), level);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  PutText(out, std::string_view(frame).substr(0, size));
}

std::string Unpack(std::string_view frame) {
  constexpr uint64_t kMostBytes = uint64_t{64} << 20U;
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> kContext(ZSTD_createDCtx(),
                                                                                 ZSTD_freeDCtx);
  if (!kContext) throw std::bad_alloc();
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  RequireWellFormed(size <= kMostBytes);
  std::string bytes(size, '\0');
  RequireWellFormed(
      ZSTD_decompressDCtx(kContext.get(), bytes.data(), size, frame.data(), frame.size()) == size);
  return bytes;
}

}  // namespace lochan::search
