#include "catalog/shared_read.h"

#include <gtest/gtest.h>

#include <atomic>
#include <stdexcept>
#include <thread>
#include <vector>

namespace lochan {
namespace {

TEST(SharedRead, NoThreadIsGivenWhatWasReadBeforeItAsked) {
  constexpr int kThreads = 8;
  constexpr int kAsks = 200;
  SharedRead<int> shared;
  std::atomic<int> commits = 0;
  std::atomic<int> reads = 0;
  const auto read = [&] {
    ++reads;
    const int seen = commits;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    return seen;
  };
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int ask = 0; ask < kAsks; ++ask) {
        const int own = ++commits;
        ASSERT_GE(shared.Get({}, read), own);
      }
    });
  }
  threads.clear();
  EXPECT_LT(reads, kThreads * kAsks);
}

TEST(SharedRead, AFailedReadIsNotRemembered) {
  SharedRead<int> shared;
  EXPECT_EQ(shared.Get({}, [] { return 1; }), 1);
  EXPECT_THROW(shared.Get({}, []() -> int { throw std::runtime_error("down"); }),
               std::runtime_error);
  EXPECT_EQ(shared.Get({}, [] { return 2; }), 2);
}

}  // namespace
}  // namespace lochan
