// For libFuzzer. `./dev fuzz index` builds and runs it.

#include <cstdint>

#include "fuzz/samples.h"
#include "search/fuzz_index.h"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  lochan::AddSamples((*argv)[*argc - 1], lochan::search::SampleIndexes());
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  lochan::search::TryIndex({reinterpret_cast<const char*>(bytes), size});
  return 0;
}

// NOLINTEND(readability-identifier-naming)
