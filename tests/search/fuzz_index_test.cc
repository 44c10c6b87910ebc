#include "search/fuzz_index.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

namespace lochan::search {
namespace {

// A taste of `./dev fuzz`, without its guidance.
TEST(FuzzIndex, MutatedObjectsAndPatternsAreReadOrRefused) {
  for (const std::string& sample : SampleIndexes()) {
    std::mt19937_64 random(sample.size());
    ASSERT_TRUE(TryIndex(sample));
    std::array<int, 2> outcomes{};
    for (int round = 0; round < 1500; ++round) {
      std::string input = sample;
      for (size_t edits = 1 + (random() % 3); edits > 0; --edits) {
        // The small parts are at the ends.
        const size_t step = random() % std::min<size_t>(input.size() - 1, 60);
        input[random() % 2 == 0 ? 1 + step : input.size() - 1 - step] = static_cast<char>(random());
      }
      ++outcomes.at(TryIndex(input) ? 1 : 0);
    }
    EXPECT_GT(std::ranges::min(outcomes), 50);
  }
}

}  // namespace
}  // namespace lochan::search
