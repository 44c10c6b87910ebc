#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace lochan {

// `corpus` is a fuzzer's last argument, which may also be one input.
inline void AddSamples(const std::filesystem::path& corpus,
                       const std::vector<std::string>& samples) {
  if (!std::filesystem::is_directory(corpus)) return;
  for (int number = 0; const std::string& sample : samples)
    std::ofstream(corpus / ("sample-" + std::to_string(number++)), std::ios::binary) << sample;
}

}  // namespace lochan
