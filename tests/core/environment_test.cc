#include "core/environment.h"

#include <gmock/gmock.h>

namespace lochan {
namespace {

std::string UuidAt(int64_t micros, uint64_t random) {
  struct Fixed final : Environment {
    Instant Now() override { return now; }
    void Sleep(std::chrono::microseconds /*duration*/) override {}
    uint64_t RandomBits() override { return bits; }

    Instant now;
    uint64_t bits = 0;
  } environment;
  environment.now = Instant(std::chrono::microseconds(micros));
  environment.bits = random;
  return NewUuid(environment);
}

// The time of the example in RFC 9562, appendix A.6.
constexpr int64_t kExampleMicros = 1'645'557'742'000'000;

TEST(Uuid, HasTheLayoutOfVersion7) {
  EXPECT_EQ(UuidAt(kExampleMicros, 0), "017f22e2-79b0-7000-8000-000000000000");
  EXPECT_EQ(UuidAt(kExampleMicros + 999, UINT64_MAX), "017f22e2-79b0-7ffb-bfff-ffffffffffff");
}

TEST(Uuid, SortsByTheMicrosecond) {
  for (int64_t micros = kExampleMicros; micros < kExampleMicros + 2000; ++micros) {
    ASSERT_LT(UuidAt(micros, UINT64_MAX), UuidAt(micros + 1, 0));
  }
}

}  // namespace
}  // namespace lochan
