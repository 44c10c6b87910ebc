#include <gtest/gtest.h>

#include <cstdlib>

namespace lochan {
namespace {

// Every run tries the same cases, unless RC_PARAMS asks for others.
class FixedSeed final : public testing::Environment {
  void SetUp() override { setenv("RC_PARAMS", "seed=1 max_success=1000", /*replace=*/0); }
};

[[maybe_unused]] const auto* const kFixedSeed = testing::AddGlobalTestEnvironment(new FixedSeed);

}  // namespace
}  // namespace lochan
