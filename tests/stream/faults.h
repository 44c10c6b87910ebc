#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <random>

#include "core/environment.h"
#include "core/error.h"

namespace lochan::stream {

enum class Fault : uint8_t {
  kBeforeEffect,
  kAfterEffect,
  kOutage,  // Every call fails until it is healed.
  kKill,    // The same, and the process is gone.
  kPowerCut,
};

inline constexpr std::array kEachFault = {Fault::kBeforeEffect, Fault::kAfterEffect, Fault::kOutage,
                                          Fault::kKill, Fault::kPowerCut};

// Fails one of the calls that a disk and a lake are asked to make.
class Faults {
 public:
  void Arm(int64_t call, Fault fault) {
    calls_left_ = call;
    fault_ = fault;
  }
  bool is_armed() const { return calls_left_ >= 0; }
  bool is_down() const { return is_down_; }
  Fault fault() const { return fault_; }
  void Heal() { is_down_ = false; }
  int64_t fired() const { return fired_; }

  // `effect` is told whether the call is going to fail.
  template <typename Effect>
  void Call(const Effect& effect) {
    const bool fires = !is_down_ && calls_left_ == 0;
    if (!is_down_ && is_armed()) --calls_left_;
    if (!fires && !is_down_) return effect(false);
    if (fires) {
      ++fired_;
      is_down_ = fault_ >= Fault::kOutage;
      if (fault_ == Fault::kAfterEffect || fault_ == Fault::kPowerCut) effect(true);
    }
    throw Error(ErrorKind::kUnavailable, "a planted failure");
  }

 private:
  int64_t calls_left_ = -1;
  Fault fault_ = Fault::kBeforeEffect;
  bool is_down_ = false;
  int64_t fired_ = 0;
};

class SeededEnvironment final : public Environment {
 public:
  explicit SeededEnvironment(uint64_t seed) : random_(seed) {}

  Instant Now() override {
    const std::scoped_lock lock(mutex_);
    return now_;
  }
  void Sleep(std::chrono::microseconds duration) override {
    const std::scoped_lock lock(mutex_);
    now_ += duration;
  }
  uint64_t RandomBits() override {
    const std::scoped_lock lock(mutex_);
    return random_();
  }
  int64_t Below(int64_t limit) { return static_cast<int64_t>(RandomBits() % limit); }

 private:
  std::mutex mutex_;
  std::mt19937_64 random_;
  Instant now_ = std::chrono::sys_days(std::chrono::year(2025) / 3 / 4);
};

}  // namespace lochan::stream
