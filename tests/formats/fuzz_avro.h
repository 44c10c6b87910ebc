#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lochan::formats {

// Reads `input` as a manifest and as a list of them, and says whether either was taken. It may be
// refused; a crash or any other exception is a bug.
bool TryAvro(std::string_view input);

// Valid inputs to start from. Some are not compressed, so that a change reaches the values.
std::vector<std::string> SampleAvroFiles();

// A file of one block, as any writer may make it.
std::string AvroFile(std::string_view schema, int64_t count, std::string_view block,
                     std::string_view codec = "null");

}  // namespace lochan::formats
