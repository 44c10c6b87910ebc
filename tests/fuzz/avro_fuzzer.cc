// For libFuzzer. `./dev fuzz avro` builds and runs it.

#include <cstdint>

#include "formats/fuzz_avro.h"
#include "fuzz/samples.h"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  lochan::AddSamples((*argv)[*argc - 1], lochan::formats::SampleAvroFiles());
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  lochan::formats::TryAvro({reinterpret_cast<const char*>(bytes), size});
  return 0;
}

// NOLINTEND(readability-identifier-naming)
