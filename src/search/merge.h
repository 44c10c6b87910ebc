#pragma once

#include <optional>

#include "search/object.h"

namespace lochan::search {

struct MergeInput {
  Object object;
  ByteSource source;
  // For each of its files, the place among those of the result, unless it is to be left out.
  std::vector<std::optional<size_t>> places;
};

// Says which input is at fault.
class DamagedInput : public std::runtime_error {
 public:
  DamagedInput(size_t input, const char* why) : std::runtime_error(why), input_(input) {}
  size_t input() const { return input_; }

 private:
  size_t input_;
};

// Writes one object with all that the inputs know of `files`, and gives where its directory is. It
// holds a block and about a MiB of each input at a time.
Extent Merge(std::span<const MergeInput> inputs, std::vector<CoveredFile> files, ByteSink sink,
             Seal seal);

}  // namespace lochan::search
