// For libFuzzer. `./dev fuzz` builds and runs it.

#include <cstdint>

#include "fuzz/samples.h"
#include "stream/fuzz_log.h"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  lochan::AddSamples((*argv)[*argc - 1], lochan::stream::SampleLogs());
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  lochan::stream::TryLog({reinterpret_cast<const char*>(bytes), size});
  return 0;
}

// NOLINTEND(readability-identifier-naming)
