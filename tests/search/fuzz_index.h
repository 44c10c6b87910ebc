#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lochan::search {

// Searches and merges an object that is made of `input`, and says whether that was taken. It may be
// refused; a crash or any other exception is a bug. The first byte says whether the rest is a
// pattern or the parts of an object, which are then packed and sealed, since a fuzzer could not.
bool TryIndex(std::string_view input);

// Valid inputs to start from.
std::vector<std::string> SampleIndexes();

}  // namespace lochan::search
